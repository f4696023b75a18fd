package sym

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// TestSymbolsComeApart builds symbols from known parts.
func TestSymbolsComeApart(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	oneOf := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for range 5000 {
		pkg, escaped, _ := strings.Cut(oneOf("main|main", "a.io/b/c|a.io/b/c", "gopkg.in/yaml.v3|gopkg.in/yaml%2ev3", "a.io/é|a.io/%c3%a9", "a.io/x-range1|a.io/x-range1"), "|")
		shaped := oneOf("F@", "Sum256@", "größe@", "T@.M", "(*T@).M", "(*L@).Map@", "T@.function2")
		typeArgs := oneOf("", "", "[go.shape.int]", "[go.shape.[]a.io/b.T,go.shape.map[string][2]int]", `[go.shape.struct { A int "x:\"]#\" (" }]`)
		closure := oneOf("", "", ".func1", ".func12.3", "-range1", "-range2.func1", ".deferwrap1", ".func1.gowrap2")
		local, holder := strings.ReplaceAll(shaped, "@", typeArgs)+closure, strings.ReplaceAll(shaped, "@", "")
		symbol := escaped + "." + local
		if closure != "" {
			symbol += oneOf("", "#s4o/nG1+EaI=#")
		}
		gotPkg, name := Split(symbol)
		if gotPkg != pkg || name != holder+closure || LocalName(symbol) != local || ShortName(symbol, pkg) != name {
			t.Fatalf("%s splits into %q and %q, and its local name is %q", symbol, gotPkg, name, LocalName(symbol))
		}
		if TrimClosure(name) != holder || IsClosureOf(name, holder) != (closure != "") || IsClosureOf(holder+"2"+closure, holder) {
			t.Fatalf("%s is taken for part of %q", symbol, TrimClosure(name))
		}
		if IsRangeBody(symbol) != (closure == "-range1") || IsDeferWrapper(symbol) != (closure == ".deferwrap1") {
			t.Fatalf("%s is taken for the wrong kind of closure", symbol)
		}
	}
}

func TestRuntimeKinds(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"runtime.newobject", "runtime.mallocgcSmallNoScanSC2", true},
		{"runtime.growslice", "runtime.growsliceBuf", true},
		{"runtime.panicIndex", "runtime.panicBounds", true},
		{"runtime.newobject", "runtime.growslice", false},
		{"runtime.makemap", "runtime.makeslice", false},
		{"runtime.concatstring2", "runtime.concat/m.F", false},
	} {
		if Kind(tt.a) == "" || (Kind(tt.a) == Kind(tt.b)) != tt.same {
			t.Errorf("%s is of the kind %q, and %s of %q", tt.a, Kind(tt.a), tt.b, Kind(tt.b))
		}
	}
	for _, symbol := range []string{"runtime.example/m.F", "runtime.printer.io/m.(*T).M", "runtime/debug.Stack"} {
		if RoleOf(symbol) != Ordinary {
			t.Errorf("%s is taken for part of the runtime", symbol)
		}
	}
}

func FuzzSymbol(f *testing.F) {
	for _, symbol := range []string{"a/b%2ev2.(*T[go.shape.int]).M.func1", "p.F-range1#x/y#", `p.F[struct { A int "\"]" }]`, `F["\`, "type:.eq.[2]string", "#", "%.%"} {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		_, name := Split(symbol)
		if strings.Contains(name, "[") {
			t.Errorf("the name %q has type arguments", name)
		}
		if !strings.HasSuffix(TrimInlineHash(symbol), LocalName(symbol)) {
			t.Errorf("the local name %q is not the symbol's end", LocalName(symbol))
		}
		if holder := TrimClosure(name); !strings.HasPrefix(name, holder) || TrimClosure(holder) != holder {
			t.Errorf("%q is held by %q", name, holder)
		}
		if n := TypeArgsLen(symbol); n < min(1, len(symbol)) || n > len(symbol) {
			t.Errorf("the type arguments are %d bytes long", n)
		}
	})
}

func TestPredicates(t *testing.T) {
	for name, c := range map[string]struct {
		holds   func(string) bool
		yes, no []string
	}{
		"IsLiteral":        {IsLiteral, []string{"p.F.func1", "p.F.func1.2"}, []string{"p.F", "p.F2", "p.F-range1", "p.F.deferwrap1"}},
		"IsPackageLiteral": {IsPackageLiteral, []string{"p.init.func1", "p.map.init.0.func2"}, []string{"p.init", "p.F.func1", "p.init.func1.1"}},
		"IsInitFunc":       {IsInitFunc, []string{"init.0"}, []string{"init", "init.0.func1"}},
		"IsVarInit":        {IsVarInit, []string{"init", "map.init.3"}, []string{"init.0", "map.init.0.func1"}},
		"IsGenerated":      {IsGenerated, []string{"init", "_Cfunc_puts"}, []string{"initialise", "T.init"}},
		"IsShaped":         {IsShaped, []string{"p.F[go.shape.int]"}, []string{"p.F[int]"}},
		"InRuntime":        {InRuntime, []string{"runtime.memmove"}, []string{"runtime.example/m.F", "runtime/debug.Stack"}},
		"AllocatesDefer":   {AllocatesDefer, []string{"runtime.deferproc", "runtime.deferrangefunc"}, []string{"runtime.deferprocStack", DeferReturn}},
	} {
		for _, symbol := range c.yes {
			if !c.holds(symbol) {
				t.Errorf("%s(%q) = false", name, symbol)
			}
		}
		for _, symbol := range c.no {
			if c.holds(symbol) {
				t.Errorf("%s(%q) = true", name, symbol)
			}
		}
	}
}
