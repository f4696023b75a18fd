package decl

import (
	"bytes"
	"go/token"
	"unicode/utf8"
)

// skim cuts a file into its declarations, and indexes the names that each may
// declare. Parsing takes twenty times as long, and few declarations are needed.
func (p *Package) skim(path string, src []byte) *file {
	f := &file{pkg: p, path: path, src: src}
	current := &chunk{file: f, end: len(src), line: 1}
	f.chunks = []*chunk{current}
	// A piece would lose the positions that a //line comment before it gives.
	whole := bytes.Contains(src, []byte("//line ")) || bytes.Contains(src, []byte("/*line "))
	var keyword, last string
	depth := 0
	for word := range (&skimmer{src: src}).words {
		text := word.text
		if depth == 0 && last == ";" {
			keyword = text
			if !whole && (text == "func" || text == "type" || text == "var" || text == "const") {
				line := current.line + bytes.Count(src[current.start:word.at], []byte("\n"))
				current.end = word.at
				current = &chunk{file: f, start: word.at, end: len(src), line: line}
				f.chunks = append(f.chunks, current)
			}
		}
		declared := ""
		switch {
		case text == "(":
			depth++
		case text == ")":
			depth--
		case !word.name || keyword == "import":
			// It declares nothing.
		case keyword == "func" && depth == 0 && last == ")":
			declared = "." + text
		case last == keyword || keyword != "func" && depth <= 1 && (last == "," || last == ";" || last == "("):
			declared = text
		}
		if list := p.index[declared]; declared != "" && (list == nil || list[len(list)-1] != current) {
			p.index[declared] = append(list, current)
		}
		last = text
	}
	return f
}

// A word is a token outside braces and brackets. All that is between those is one "}".
type word struct {
	text string
	at   int
	// name marks an identifier or keyword.
	name bool
}

type skimmer struct {
	src []byte
	at  int
}

// words yields the tokens, with the semicolons that the end of a line stands for.
func (s *skimmer) words(yield func(word) bool) {
	nesting, canEnd := 0, false
	for s.at < len(s.src) {
		start := s.at
		c := s.next()
		switch c {
		case '{', '[':
			nesting++
		case '}', ']':
			nesting, c = nesting-1, '}'
		}
		if nesting > 0 || c == ' ' || c == '\n' && !canEnd {
			continue
		}
		w := word{text: string(rune(c)), at: start}
		if c == '\n' {
			w.text = ";"
		} else if isLetter(c) {
			for s.at < len(s.src) && isLetter(s.src[s.at]) {
				s.at++
			}
			w.text, w.name = string(s.src[start:s.at]), true
		}
		canEnd = w.name && !token.IsKeyword(w.text) || c == '}' || c == ')' || c == '"' || c == '.' && isDigit(s.src, start-1)
		if !yield(w) {
			return
		}
	}
}

// next passes over a byte, a comment or a quoted literal, and returns what it counts as.
func (s *skimmer) next() byte {
	c := s.src[s.at]
	s.at++
	switch c {
	case '\t', '\r':
		return ' '
	case '`':
		s.past("`")
		return '"'
	case '"', '\'':
		for ; s.at < len(s.src) && s.src[s.at] != c; s.at++ {
			if s.src[s.at] == '\\' {
				s.at++
			}
		}
		s.at++
		return '"'
	case '/':
		if start := s.at; start < len(s.src) && s.src[start] == '/' {
			s.past("\n")
			return '\n'
		} else if start < len(s.src) && s.src[start] == '*' {
			s.at++
			comment := s.past("*/")
			if bytes.ContainsRune(comment, '\n') {
				return '\n'
			}
			return ' '
		}
	}
	return c
}

func (s *skimmer) past(end string) []byte {
	before, _, _ := bytes.Cut(s.src[s.at:], []byte(end))
	s.at += len(before) + len(end)
	return before
}

// isLetter counts digits too: a number can stand where a name does.
func isLetter(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
}

func isDigit(src []byte, i int) bool { return i >= 0 && '0' <= src[i] && src[i] <= '9' }
