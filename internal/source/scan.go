package source

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/gcgate/gcgate/internal/spell"
)

// These tests run on every file of the main module in every build, so they
// look at bytes. They may say yes too often, never too seldom.

// MentionsDirective reports whether src may hold a directive.
func MentionsDirective(src []byte) bool {
	for range directiveLines(src) {
		return true
	}
	return false
}

// MentionsCheck reports whether src may hold a directive that asserts the check name.
func MentionsCheck(src []byte, name string) bool {
	for text := range directiveLines(src) {
		text = strings.ToLower(text)
		if strings.Contains(text, name) && !strings.HasPrefix(text, "allow") {
			return true
		}
	}
	return false
}

// genericFunc matches "func F[T any]", "func (t T) M[U any]" and "func (l *List[T])", after the keyword.
var genericFunc = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*((\([^()]*\)\s*)?[\pL\d_]+\s*\[([^\]]|$)|\([^()\[]*\[[^()\]]+\]\s*\))`)
})

// MentionsGeneric reports whether src may declare a generic function, or a method of a generic type.
func MentionsGeneric(src []byte) bool {
	for rest, found := src, true; found; {
		_, rest, found = bytes.Cut(rest, []byte("func"))
		// The regexp is slow, and few lines need it.
		if line, _, _ := bytes.Cut(rest, []byte("\n")); bytes.IndexByte(line, '[') >= 0 && genericFunc().Match(line) {
			return true
		}
	}
	return false
}

// directiveLines yields the rest of each line on which the marker of either
// tool follows the start of a comment.
func directiveLines(src []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := src; ; {
			slash := bytes.IndexByte(rest, '/')
			if slash < 0 || slash+1 == len(rest) {
				return
			}
			rest = rest[slash+1:]
			if rest[0] != '/' && rest[0] != '*' {
				continue
			}
			body := bytes.TrimLeft(rest[1:], " \t/")
			if len(body) == 0 || body[0] != 'g' && body[0] != 'G' {
				continue
			}
			line, _, _ := bytes.Cut(body, []byte("\n"))
			marker, text := cutMarker(string(line))
			isDirective := marker != "" || bytes.HasPrefix(line, []byte("gcassert:"))
			if isDirective && !yield(text) {
				return
			}
		}
	}
}

// cutMarker splits a comment's text after "gcgate:", or after what may be a slip for
// that: a wrong letter or two, as in "gcgte:inline", or no colon before a list of
// words, as in "gcgate inline,noalloc". A sentence such as "gcgate checks this" has no marker.
func cutMarker(body string) (marker, text string) {
	rest := strings.TrimLeftFunc(body, unicode.IsLetter)
	word := strings.ToLower(body[:len(body)-len(rest)])
	if after, ok := strings.CutPrefix(rest, ":"); ok && len(word) > len("gate") && word[0] == 'g' {
		if _, edits := spell.Nearest(word, []string{"gcgate"}); edits <= 2 {
			return body[:len(body)-len(after)], strings.TrimSpace(after)
		}
	}
	if word != "gcgate" {
		return "", ""
	}
	text = strings.TrimLeft(rest, " \t:;.=_-")
	list, _, _ := strings.Cut(text, "\n")
	list, _, _ = strings.Cut(list, "*/")
	list = strings.TrimSpace(list)
	if list == "" || strings.Contains(strings.ReplaceAll(list, ", ", ","), " ") {
		return "", ""
	}
	return body[:len(body)-len(text)], strings.TrimSpace(text)
}
