package source

import (
	"bytes"
	"iter"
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

// MentionsNoalloc reports whether src may hold a noalloc directive.
func MentionsNoalloc(src []byte) bool {
	for text := range directiveLines(src) {
		text = bytes.ToLower(bytes.TrimSpace(text))
		if bytes.Contains(text, []byte("noalloc")) && !bytes.HasPrefix(text, []byte("allow")) {
			return true
		}
	}
	return false
}

// directiveLines yields the rest of each line on which a comment starts with
// the name of either tool and a colon.
func directiveLines(src []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := 0; ; {
			colon := bytes.IndexByte(src[start:], ':')
			if colon < 0 {
				return
			}
			before := src[:start+colon]
			start += colon + 1
			if endsInMarker(before, "gcgate") || endsInMarker(before, "gcassert") {
				if text, _, _ := bytes.Cut(src[start:], []byte("\n")); !yield(text) {
					return
				}
			}
		}
	}
}

func endsInMarker(b []byte, tool string) bool {
	start := len(b) - len(tool)
	if start < 0 || b[start]|0x20 != 'g' || !bytes.EqualFold(b[start:], []byte(tool)) {
		return false
	}
	b = bytes.TrimRight(b[:start], " \t")
	return bytes.HasSuffix(b, []byte("//")) || bytes.HasSuffix(b, []byte("/*"))
}

func hasLineComment(src []byte) bool {
	return bytes.Contains(src, []byte("//line ")) || bytes.Contains(src, []byte("/*line "))
}
