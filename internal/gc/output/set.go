package output

import (
	"slices"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/code"
)

// A set is the code of a listing. Its functions stay encoded until they are asked for.
type set struct {
	strings *stringTable
	funcs   []storedFunc
	byName  func() map[string]int
}

type storedFunc struct {
	header     code.Header
	abiWrapper bool
	body       []byte
}

func newSet(listings []*listing) *set {
	s := &set{strings: &stringTable{}, funcs: make([]storedFunc, len(listings))}
	for i, l := range listings {
		c := codec{strings: s.strings}
		c.body(&l.Func)
		s.funcs[i] = storedFunc{l.Header, l.abiWrapper, c.data}
	}
	s.byName = sync.OnceValue(s.indexNames)
	return s
}

func (s *set) Len() int { return len(s.funcs) }

func (s *set) Symbol(i int) string { return s.funcs[i].header.Symbol }

func (s *set) Line(i int) int32 { return s.funcs[i].header.Line }

func (s *set) Header(i int) code.Header { return s.funcs[i].header }

func (s *set) Func(i int) *code.Func { return s.decode(i, (*codec).body) }

func (s *set) decode(i int, part func(*codec, *code.Func)) *code.Func {
	fn := &code.Func{Header: s.funcs[i].header}
	c := codec{decoding: true, strings: s.strings, data: s.funcs[i].body}
	part(&c, fn)
	if c.failed {
		return &code.Func{Header: fn.Header, Unknown: errCorrupt.Error()}
	}
	return fn
}

func (s *set) Lookup(symbol string) (int, bool) {
	i, ok := s.byName()[symbol]
	return i, ok
}

func (s *set) indexNames() map[string]int {
	byName := make(map[string]int, len(s.funcs))
	for i, fn := range s.funcs {
		if _, taken := byName[fn.header.Symbol]; !taken || !fn.abiWrapper {
			byName[fn.header.Symbol] = i
		}
	}
	return byName
}

func (s *set) Users(wanted func(symbol string) bool) (users []int) {
	answers := map[string]bool{"": false}
	ask := func(symbol string) bool {
		answer, ok := answers[symbol]
		if !ok {
			answer = wanted(symbol)
			answers[symbol] = answer
		}
		return answer
	}
	for i := range s.funcs {
		fn := s.decode(i, (*codec).symbols)
		if fn.Unknown != "" || slices.ContainsFunc(fn.Ops, func(op code.Op) bool { return ask(op.Callee) }) ||
			slices.ContainsFunc(fn.Refs, func(ref code.Ref) bool { return ask(ref.Symbol) }) {
			users = append(users, i)
		}
	}
	return users
}

func (s *set) Inliners(wanted func(symbol string) bool) (found []int) {
	for i := range s.funcs {
		if slices.ContainsFunc(s.decode(i, (*codec).tree).Tree, func(node code.Inline) bool { return wanted(node.Func) }) {
			found = append(found, i)
		}
	}
	return found
}
