package program

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/source"
)

func describe(frames []Frame) (list []string) {
	for _, f := range frames {
		list = append(list, fmt.Sprint(f.Symbol, ":", f.Line))
	}
	return list
}

func TestInlineStacks(t *testing.T) {
	const src = `func F() {
	G()
	each(func() {
		A()
	})
}
func G() {
	each(func() {
		B()
	})
}
func each(f func()) { f() }`
	fn := assemble(t, "p.F", 1, "call q.B @9", "call q.A @4", "ret @6")
	fn.Tree = []code.Inline{
		{Parent: -1, Func: "p.G", File: "a.go", Line: 2},
		{Parent: 0, Func: "p.each", File: "a.go", Line: 8},
		{Parent: 1, Func: "p.G.func1", File: "a.go", Line: 12},
		{Parent: -1, Func: "p.each", File: "a.go", Line: 3},
		{Parent: 3, Func: "p.F.func1", File: "a.go", Line: 12},
	}
	fn.Spans[0].Inline, fn.Spans[1].Inline = 2, 4
	c := open(t, newUnit(src, fn)).Code("p.F")
	for i, want := range []struct {
		line           int
		stack, callees []string
	}{
		// each only calls back into G's literal, so the code is G's.
		{2, []string{"p.F:2", "p.G:8", "p.each:12", "p.G.func1:9"}, []string{"p.G:8", "p.G.func1:9"}},
		// F's own literal is no callee, however it is reached.
		{4, []string{"p.F:3", "p.each:12", "p.F.func1:4"}, nil},
	} {
		s := c.Sites()[i]
		if s.Line != want.line || !slices.Equal(describe(s.Stack), want.stack) || !slices.Equal(describe(s.Callees()), want.callees) {
			t.Errorf("site %d: line %d, stack %v, callees %v; want %v", i, s.Line, describe(s.Stack), describe(s.Callees()), want)
		}
	}
	calls := c.InlinedCalls(func(symbol string) bool { return symbol == "p.G" })
	if len(calls) != 1 || len(calls[0]) != 1 || calls[0][0].Line != 2 {
		t.Errorf("the inlined calls of G are %v", calls)
	}
}

func TestEscapesArePairedByKind(t *testing.T) {
	u := newUnit("func F() {\n\n\n\n}", assemble(t, "p.F", 1, "call runtime.newobject @2", "call runtime.makeslice", "call runtime.makeslice @3", "ret"))
	message := func(kind output.Kind, line, column int32, subject string) output.Message {
		return output.Message{Kind: kind, Pos: output.Pos{File: "a.go", Line: line, Column: column}, Subject: subject}
	}
	u.Evidence.Has |= output.Verdicts | output.Messages
	u.Evidence.Messages = []output.Message{
		message(output.Escapes, 2, 20, "make([]byte, n)"),
		message(output.Escapes, 2, 7, "&T{...}"),
		message(output.DoesNotEscape, 3, 7, "make([]int, n)"),
		message(output.Escapes, 4, 9, "1"),
	}
	c := open(t, u).Code("p.F")
	var got []string
	for _, s := range c.Sites() {
		if s.Escapes() {
			got = append(got, fmt.Sprint(s.Callee, " ", s.Escaping().What, " ", s.Column))
		}
	}
	if want := []string{"runtime.newobject &T{...} 7", "runtime.makeslice make([]byte, n) 20"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if rest := c.Func().Unallocated(); len(rest) != 1 || rest[0].What != "1" {
		t.Errorf("unallocated: %v", rest)
	}
}

func TestSettleReadsAgainOnlyWithNewEvidence(t *testing.T) {
	for _, serves := range []bool{true, false} {
		u := newUnit("")
		b := &Build{Units: []*Unit{u}, Fetch: func(requests []Request) error {
			if serves {
				u.Evidence.Has = requests[0].Need
			}
			return nil
		}}
		var rounds []bool
		err := b.Settle(func(p *Program) { rounds = append(rounds, p.Package(u).Want(output.Messages)) })
		want := []bool{false}
		if serves {
			want = []bool{false, true}
		}
		if err != nil || !slices.Equal(rounds, want) {
			t.Errorf("serves = %v: rounds %v, error %v", serves, rounds, err)
		}
	}
}

// The unreadable file could make T an alias, and so rename the method.
func TestAnUnreadableFileIsAnError(t *testing.T) {
	u := newUnit("func (T) M() {}", assemble(t, "p.T.M", 1, "ret"))
	unreadable := errors.New("unreadable")
	u.Source.Files = append(u.Source.Files, source.NewFile("/p/b.go", func() ([]byte, error) { return nil, unreadable }))
	err := (&Build{Units: []*Unit{u}}).Settle(func(p *Program) { p.Package(u).Code("p.T.M").Decl() })
	if !errors.Is(err, unreadable) {
		t.Errorf("got %v", err)
	}
}
