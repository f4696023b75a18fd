package program

import (
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/code"
)

func frequencies(c *Code) string {
	var words []string
	for _, s := range c.Sites() {
		words = append(words, s.Frequency().String())
	}
	return strings.Join(words, " ")
}

func TestFrequency(t *testing.T) {
	for _, c := range []struct {
		name, src string
		code      []string
		// want has the frequency of each call.
		want string
	}{
		{name: "if", code: []string{"call q.A", "branch 3", "call q.B", "call q.C", "ret"}, want: "always branch always"},
		{name: "loop", code: []string{"call q.A", "call q.B", "branch 1", "call q.C", "ret"}, want: "always loop always"},
		{name: "leaving a loop", code: []string{"branch 3", "call q.A", "ret", "call q.B", "branch 0", "ret"}, want: "branch loop"},
		{name: "panic", code: []string{"branch 3", "call q.A", "ret", "call q.B", "call runtime.gopanic"}, want: "always cold cold"},
		{name: "callee that panics", code: []string{"branch 3", "call q.A", "call p.fail", "ret"}, want: "cold cold"},
		{name: "recursion", code: []string{"call q.A", "call p.F", "ret"}, want: "always always"},
		{name: "bounds check", code: []string{"branch 2", "ret", "call runtime.panicBounds"}, want: "always"},
		{name: "bounds check in a loop", code: []string{"branch 3", "branch 0", "ret", "jump 4", "call runtime.panicBounds"}, want: "loop"},
		{name: "write barrier", code: []string{"branch 2", "call runtime.gcWriteBarrier2", "ret"}, want: "always"},
		{
			name: "loop that builds a message",
			src:  "\nif bad {\nfor range 3 { A() }\npanic(1)\n}\n",
			code: []string{"branch 4 @2", "call q.A @3", "branch 1", "call runtime.gopanic @4", "ret @6"},
			want: "cold cold",
		},
		{
			name: "endless loop before a panic",
			src:  "\nif on {\nfor ok() { A() }\npanic(1)\n}\n",
			code: []string{"branch 4 @2", "call q.A @3", "branch 1", "call runtime.gopanic @4", "ret @6"},
			want: "loop cold",
		},
		{
			name: "loop that every call runs",
			src:  "\nfor range 3 { A() }\npanic(1)\n",
			code: []string{"call q.A @2", "branch 0", "call runtime.gopanic @3"},
			want: "loop cold",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			fail := assemble(t, "p.fail", 100, "call runtime.gopanic")
			p := open(t, newUnit("func F() {"+c.src+"}", assemble(t, "p.F", 1, c.code...), fail))
			if got := frequencies(p.Code("p.F")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestARecoveredPanicIsNotCold(t *testing.T) {
	const src = "func F() {\ndefer rescue()\nif bad { panic(B()) }\n}\nfunc rescue() { recover() }"
	f := assemble(t, "p.F", 1, "call runtime.deferprocStack @2", "branch 4 @3", "call runtime.deferreturn @4", "ret", "call q.B @3", "call runtime.gopanic")
	f.Refs = []code.Ref{{Symbol: "p.rescue", PC: 1}}
	c := open(t, newUnit(src, f, assemble(t, "p.rescue", 5, "call runtime.gorecover", "ret"))).Code("p.F")
	if !c.Recovers() {
		t.Fatal("the recover is not found")
	}
	if got, want := frequencies(c), "always branch branch always"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if s := c.Sites()[3]; !s.Deferred || s.Callee != "p.rescue" || s.Line != 2 {
		t.Errorf("the deferred call is of %q on line %d", s.Callee, s.Line)
	}
}

// A jump can land inside a block, so two instructions in it can differ.
func TestALoopStartsInsideABlock(t *testing.T) {
	fn := assemble(t, "p.F", 1, "branch 0", "ret")
	fn.Ops[0].Target = 2
	fn.Marks = []code.Mark{{Kind: code.NilCheck, PC: 1, Cause: 1}, {Kind: code.NilCheck, PC: 3, Cause: 3}}
	if got, want := frequencies(open(t, newUnit("func F() {}", fn)).Code("p.F")), "always loop"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAClosureRepeatsIfItsVariableIsCalledInALoop(t *testing.T) {
	for uses, want := range map[string]bool{
		"f()":                              false,
		"for range 3 { f() }":              true,
		"for range 3 { q.Each(f) }":        true,
		"for _, f := range others { f() }": false,
		"for range 3 { f := other; f() }":  false,
		"for range 3 { f(); f := 1 }":      true,
	} {
		outer := assemble(t, "p.F", 1, "ret")
		outer.Refs = []code.Ref{{Symbol: "p.F.func1"}}
		p := open(t, newUnit("func F() {\nf := func() {}\n"+uses+"\n}", outer, assemble(t, "p.F.func1", 2, "call q.A", "ret")))
		if got := p.Code("p.F.func1").Sites()[0].InLoop(); got != want {
			t.Errorf("%s: InLoop = %v", uses, got)
		}
	}
}
