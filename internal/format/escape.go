package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
	var out strings.Builder
	for i, r := range s {
		// These would start a list, a heading or a table rule, or make a link of a URL.
		startsBlock := i == 0 && strings.ContainsRune("-+=:/", r) || i > 0 && i == afterNumber && (r == '.' || r == ')')
		startsLink := strings.HasPrefix(s[i:], "://") || r == '.' && strings.EqualFold(s[max(0, i-3):i], "www")
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case r == '@':
			// Hosts look for mentions after rendering, so only a zero-width space stops one.
			out.WriteString("@&#8203;")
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
