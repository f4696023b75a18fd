package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A Page collects output, so that a command writes either all of it or nothing.
type Page struct{ bytes.Buffer }

// Line adds a line of text. The arguments can quote the user's source and paths, so it is escaped.
func (p *Page) Line(layout string, args ...any) {
	p.WriteString(EscapeText(strings.TrimRight(fmt.Sprintf(layout, args...), " ")) + "\n")
}

// Flush writes the page to w.
func (p *Page) Flush(w io.Writer) error {
	_, err := p.WriteTo(w)
	return err
}

// Notice writes an escaped line that starts with "gcgate:". It is for standard
// error, where a failure to write could not be reported anyway.
func Notice(w io.Writer, layout string, args ...any) {
	fmt.Fprintln(w, "gcgate:", EscapeText(fmt.Sprintf(layout, args...)))
}

// Error writes a notice for each line of an error.
func Error(w io.Writer, err error) {
	for line := range strings.SplitSeq(strings.TrimRight(err.Error(), "\n"), "\n") {
		Notice(w, "%s", line)
	}
}

// WriteJSON writes value so that it is safe to show in a terminal or a CI log.
// Without an indent, that is one line.
func WriteJSON(w io.Writer, indent string, value any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(value); err != nil {
		return err
	}
	// The unsafe characters can only be inside a string, where an escape means the same.
	var out Page
	for _, r := range defuseLogCommands(text.String(), `\u005b`) {
		if r == '\n' || strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.Flush(w)
}

// EscapeText makes s one line that is safe for a terminal and for a CI log.
// Characters that do not print, except tabs, become Go escapes. So does one character of
// each command that a CI runner would obey: "::" at the start of a line, and "##[" or "##vso[" anywhere.
func EscapeText(s string) string {
	s = visible(s)
	// A lone colon is escaped too, since the caller may put another after it.
	if rest := strings.TrimLeftFunc(s, unicode.IsSpace); rest == ":" || strings.HasPrefix(rest, "::") {
		s = strings.Replace(s, ":", `\x3a`, 1)
	}
	return defuseLogCommands(s, `\x5b`)
}

// defuseLogCommands respells the bracket of the commands that GitHub's and
// Azure's runners find in the middle of a line.
func defuseLogCommands(s, bracket string) string {
	s = strings.ReplaceAll(s, "##[", "##"+bracket)
	return strings.ReplaceAll(s, "##vso[", "##vso"+bracket)
}

// visible spells out line breaks, control and bidirectional characters, and bytes that are not UTF-8.
func visible(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if char := s[:size]; r == '\t' || r != utf8.RuneError && strconv.IsGraphic(r) {
			out.WriteString(char)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(char), `"`))
		}
		s = s[size:]
	}
	return out.String()
}

// EscapeMarkdown makes s one line of Markdown that renders as s, in a
// paragraph, a list item or a table cell. It is not for use between backticks:
// see MarkdownCode.
func EscapeMarkdown(s string) string {
	s = strings.TrimSpace(visible(s))
	afterNumber := len(s) - len(strings.TrimLeft(s, "0123456789"))
	// Hosts look for mentions after rendering, so only a zero-width space after the @ stops one.
	entities := map[rune]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '@': "@&#8203;"}
	var out strings.Builder
	for i, r := range s {
		// These would start a list, a heading or a table rule, or make a link of a URL.
		startsBlock := i == 0 && strings.ContainsRune("-+=:/", r) || i > 0 && i == afterNumber && (r == '.' || r == ')')
		startsLink := strings.HasPrefix(s[i:], "://") || r == '.' && strings.EqualFold(s[max(0, i-3):i], "www")
		switch {
		case entities[r] != "":
			out.WriteString(entities[r])
		case startsBlock || startsLink || strings.ContainsRune("\\`*_[]|~#$", r):
			fmt.Fprintf(&out, `\%c`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// MarkdownCode returns s as a code span for a table cell. Outside a table, a
// "|" in s shows with a backslash.
func MarkdownCode(s string) string {
	if s == "" {
		return ""
	}
	s = strings.ReplaceAll(defuseLogCommands(visible(s), `\x5b`), "|", `\|`)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}
