package judge_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

func TestNoallocIsReachability(t *testing.T) {
	const trusted = "m/p0.F3"
	eachChain(t, "require = 'noalloc'\ntrust = '"+trusted+"'", func(_ *rand.Rand, p *chain, pol *judge.Gate) {
		got := map[string]finding.Status{}
		for _, f := range p.judge(t, pol).Findings {
			if symbol := f.Package + "." + f.Func; got[symbol] != finding.Violated {
				got[symbol] = f.Status
			}
		}
		for symbol := range p.funcs {
			var want finding.Status
			if p.reaches(symbol, trusted, "runtime.newobject") {
				want = finding.Violated
			} else if p.reaches(symbol, trusted, "", "runtime.fromTheFuture") {
				want = finding.Unproven
			}
			if got[symbol] != want {
				t.Errorf("%s is %q, want %q", symbol, got[symbol], want)
			}
		}
	})
}

// The wrapper sees one package at a time, and of the others only their code.
func TestPackageByPackageAgreesWithWholeBuild(t *testing.T) {
	places := func(findings []finding.Finding) (list []string) {
		for _, f := range findings {
			list = append(list, fmt.Sprint(f.Location, f.Check, f.Status))
		}
		return list
	}
	eachChain(t, "require = ['noalloc', 'inline', 'nobounds']\ntrust = 'p0.F1'", func(_ *rand.Rand, p *chain, pol *judge.Gate) {
		var got []finding.Finding
		var recorded baseline.Baseline
		units := p.units()
		for i, u := range units {
			b := &program.Build{Units: units[i : i+1], Imported: units[:i], Fetch: p.fetch}
			recorded = record(t, recorded, pol, b)
			result, err := judge.Gates{pol}.Judge(b, nil)
			if err != nil {
				t.Fatal(err)
			}
			u.NotInlinable, u.Evidence = result.NotInlinable, &output.Evidence{Has: output.Listing, Code: u.Evidence.Code}
			got = append(got, result.Findings...)
		}
		whole := p.judge(t, pol)
		if got, want := places(got), places(whole.Findings); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if got, want := recorded.Format(), p.record(t, pol).Format(); !bytes.Equal(got, want) {
			t.Errorf("got the baseline\n%swant\n%s", got, want)
		}
	})
}

func TestBaselineExcusesExactlyWhatItRecorded(t *testing.T) {
	eachChain(t, "require = ['nobounds', 'nocall', 'inline']\nmax_bounds = 1", func(r *rand.Rand, p *chain, pol *judge.Gate) {
		first := p.judge(t, pol)
		if again := p.judge(t, pol); !reflect.DeepEqual(first, again) {
			t.Error("two runs differ")
		}
		pol.Baseline = p.record(t, pol)
		if result := p.judge(t, pol); result.Failed() || result.Summary.Baselined != len(first.Findings) {
			t.Errorf("%d findings were recorded, and then: %+v", len(first.Findings), result)
		}
		fn := p.packages[r.IntN(len(p.packages))][r.IntN(funcsInPackage)]
		addBoundsCheck(fn, 5)
		if !p.judge(t, pol).Failed() {
			t.Errorf("a new bounds check in %s passed", fn.Symbol)
		}
	})
}

// Only F0 has the rule, so the other functions are its callees. They have recursions, and several paths to one site.
func TestBaselineKeepsWhatCalleesMean(t *testing.T) {
	eachChain(t, "funcs = 'F0'\nrequire = 'noalloc'", func(r *rand.Rand, p *chain, pol *judge.Gate) {
		text := p.record(t, pol).Format()
		if err := pol.ParseBaseline("gcgate.baseline", text); err != nil {
			t.Fatal(err)
		}
		if result := p.judge(t, pol); result.Failed() || result.Summary.Unused > 0 {
			t.Errorf("after recording\n%sthe verdict is %+v", text, result)
		}
		if again := p.record(t, pol).Format(); !bytes.Equal(again, text) {
			t.Errorf("recorded\n%sand then\n%s", text, again)
		}
		// A call that is added before the return must fail if it leads from some F0 to an allocation.
		random := func() *code.Func { return p.packages[r.IntN(len(p.packages))][r.IntN(funcsInPackage)] }
		fn, callee := random(), "runtime.newobject"
		if other := random(); r.IntN(2) == 0 && other.Symbol[:len("m/p0")] <= fn.Symbol[:len("m/p0")] && !strings.HasSuffix(other.Symbol, ".F0") {
			callee = other.Symbol
		}
		ops := fn.Ops
		fn.Ops, fn.Spans = nil, nil
		addOp(fn, code.Op{Kind: code.Call, Callee: callee}, 4)
		for _, op := range ops {
			addOp(fn, op, 1)
		}
		isReached := slices.ContainsFunc(p.packages, func(pkg madeUpCode) bool { return p.reaches(pkg[0].Symbol, "none", fn.Symbol) })
		if isReached && p.reaches(callee, fn.Symbol[:len("m/p0")]+".F0", "runtime.newobject") && !p.judge(t, pol).Failed() {
			t.Errorf("a new call of %s in %s passed under\n%s", callee, fn.Symbol, text)
		}
	})
}

func TestGapNeverHolds(t *testing.T) {
	for _, c := range checks.All() {
		rule := map[policy.Argument]string{
			policy.NoArgument:      "require = '" + c.Name + "'",
			policy.LimitArgument:   c.Name + " = 1000",
			policy.GlobsArgument:   c.Name + " = 'nothing'",
			policy.RegexpsArgument: c.Name + " = 'nothing'",
		}[c.Argument]
		eachChain(t, rule, func(_ *rand.Rand, p *chain, pol *judge.Gate) {
			for _, fn := range p.funcs {
				fn.Unknown = "an instruction"
			}
			pol.Baseline = p.record(t, pol)
			if s := p.judge(t, pol).Summary; s.Held > 0 || s.Unproven < len(p.funcs) {
				t.Errorf("%s: %+v", c.Name, s)
			}
		})
	}
}

// allocations is the plain definition that max_allocs has to agree with. The made-up code
// has no branches, so every call runs. It returns program.Unbounded for a recursion that allocates.
func (c *chain) allocations(symbol string, callers []string) (n int) {
	fn := c.funcs[symbol]
	switch {
	case symbol == "runtime.newobject":
		return 1
	case fn == nil || !c.reaches(symbol, "none", "runtime.newobject"):
		return 0
	case slices.Contains(callers, symbol):
		return program.Unbounded
	}
	for _, op := range fn.Ops {
		n += min(c.allocations(op.Callee, append(callers, symbol)), program.Unbounded-n)
	}
	return n
}

func TestMaxAllocsAddsUpCallees(t *testing.T) {
	eachChain(t, "max_allocs = 0", func(_ *rand.Rand, p *chain, gate *judge.Gate) {
		got := map[string]string{}
		for _, f := range p.judge(t, gate).Findings {
			if f.Status == finding.Violated {
				got[f.Package+"."+f.Func] = f.Message
			}
		}
		for symbol := range p.funcs {
			n := p.allocations(symbol, nil)
			want := fmt.Sprintf("can allocate %d time", n)
			if n == program.Unbounded {
				want = "can allocate any number of times"
			}
			if n == 0 && got[symbol] != "" || n > 0 && !strings.Contains(got[symbol], want) {
				t.Errorf("%s has the finding %q, and %s", symbol, got[symbol], want)
			}
		}
	})
}
