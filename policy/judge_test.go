package policy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
)

// A program is a random chain of packages, each of which can call into itself
// and those before it.
type program struct {
	root     string
	packages []*facts.Package
	funcs    map[string]*facts.Func
}

func randomProgram(r *rand.Rand, root string) *program {
	p := &program{root: root, funcs: map[string]*facts.Func{}}
	const funcs = 8
	for i := range 1 + r.IntN(4) {
		path := fmt.Sprint("m/p", i)
		pkg := &facts.Package{Path: path, LinkPath: path, Go: "go1.26.8", GOOS: "linux", GOARCH: "amd64", Depth: facts.DepthFull}
		for n := range funcs {
			at := func(offset int) facts.Site { return facts.Site{Pos: facts.Pos{File: "a.go", Line: 10*n + 1 + offset}} }
			name := fmt.Sprint("F", n)
			fn := &facts.Func{Name: name, Symbol: path + "." + name, Pos: at(0).Pos, Decl: n, Size: 10, Inlinable: r.IntN(2) == 0, Reason: "marked go:noinline"}
			for k := range r.IntN(3) {
				callee := fmt.Sprintf("m/p%d.F%d", r.IntN(i+1), r.IntN(funcs))
				if leaves := []string{"runtime.newobject", "", "runtime.memmove", "runtime.fromTheFuture"}; r.IntN(4) == 0 {
					callee = leaves[r.IntN(len(leaves))]
				}
				fn.Calls = append(fn.Calls, facts.Call{Callee: callee, Site: at(1 + k), Step: k})
				fn.Steps = append(fn.Steps, facts.Step{})
			}
			fn.Steps = append(fn.Steps, facts.Step{Kind: facts.StepExit})
			for range r.IntN(3) {
				fn.Bounds = append(fn.Bounds, at(5+r.IntN(3)))
			}
			pkg.Decls = append(pkg.Decls, &facts.Decl{Name: name, Pos: fn.Pos, Span: facts.Span{{File: "a.go", From: fn.Line, To: fn.Line + 8}}})
			pkg.Funcs, p.funcs[fn.Symbol] = append(pkg.Funcs, fn), fn
		}
		p.packages = append(p.packages, pkg)
	}
	return p
}

func (p *program) unit(pkg *facts.Package) *policy.Unit {
	return &policy.Unit{
		ID: pkg.Path, Path: pkg.Path, LinkPath: pkg.Path, Dir: filepath.Join(p.root, pkg.Path), Main: true, Depth: pkg.Depth,
		Load: func() (*facts.Package, error) { return pkg, nil },
	}
}

func (p *program) judge(t *testing.T, pol *policy.Policy) *policy.Result {
	t.Helper()
	build := &policy.Build{Whole: true}
	for _, pkg := range p.packages {
		build.Units = append(build.Units, p.unit(pkg))
	}
	result, err := pol.Judge(build, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// reaches is the plain definition that noalloc has to agree with.
func (p *program) reaches(from string, trusted string, goals ...string) bool {
	seen := map[string]bool{}
	for work := []string{from}; len(work) > 0; work = work[1:] {
		if slices.Contains(goals, work[0]) {
			return true
		}
		if fn := p.funcs[work[0]]; fn != nil && !seen[work[0]] {
			seen[work[0]] = true
			for _, c := range fn.Calls {
				if c.Callee != trusted {
					work = append(work, c.Callee)
				}
			}
		}
	}
	return false
}

func eachProgram(t *testing.T, rules string, try func(*rand.Rand, *program, *policy.Policy)) {
	t.Helper()
	root := t.TempDir()
	for seed := range uint64(300) {
		pol, err := policy.Parse("gcgate.toml", []byte("[[rule]]\npackages = 'm/...'\n"+rules))
		if err != nil {
			t.Fatal(err)
		}
		pol.Dir = root
		r := rand.New(rand.NewPCG(seed, 1))
		if try(r, randomProgram(r, root), pol); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func TestNoallocIsReachability(t *testing.T) {
	const trusted = "m/p0.F3"
	eachProgram(t, "require = 'noalloc'\ntrust = '"+trusted+"'", func(_ *rand.Rand, p *program, pol *policy.Policy) {
		got := map[string]policy.Status{}
		for _, f := range p.judge(t, pol).Findings {
			if symbol := f.Package + "." + f.Func; got[symbol] != policy.Violated {
				got[symbol] = f.Status
			}
		}
		for symbol := range p.funcs {
			var want policy.Status
			if p.reaches(symbol, trusted, "runtime.newobject") {
				want = policy.Violated
			} else if p.reaches(symbol, trusted, "", "runtime.fromTheFuture") {
				want = policy.Unproven
			}
			if got[symbol] != want {
				t.Errorf("%s is %q, want %q", symbol, got[symbol], want)
			}
		}
	})
}

// The wrapper sees one package at a time, and of the others only what they exported.
func TestPackageByPackageAgreesWithWholeBuild(t *testing.T) {
	places := func(findings []policy.Finding) (list []string) {
		for _, f := range findings {
			list = append(list, fmt.Sprint(f.Location, f.Check, f.Status))
		}
		return list
	}
	eachProgram(t, "require = ['noalloc', 'inline', 'nobounds']\ntrust = 'p0.F1'", func(_ *rand.Rand, p *program, pol *policy.Policy) {
		var got []policy.Finding
		var imported []*policy.Unit
		debt := policy.Debt{}
		for _, pkg := range p.packages {
			build := &policy.Build{Units: []*policy.Unit{p.unit(pkg)}, Imported: imported}
			result, err := pol.Judge(build, nil)
			if err != nil {
				t.Fatal(err)
			}
			slim, err := pol.Export(build, true)
			if err == nil {
				slim, err = facts.Decode(slim.Encode())
			}
			if err != nil {
				t.Fatal(err)
			}
			maps.Copy(debt, result.Debt)
			got, imported = append(got, result.Findings...), append(imported, p.unit(slim))
		}
		whole := p.judge(t, pol)
		if got, want := places(got), places(whole.Findings); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if !maps.Equal(debt, whole.Debt) {
			t.Errorf("got the baseline\n%swant\n%s", debt.Format(), whole.Debt.Format())
		}
	})
}

func TestBaselineExcusesExactlyWhatItRecorded(t *testing.T) {
	eachProgram(t, "require = ['nobounds', 'nocall', 'inline']\nmax_bounds = 1", func(r *rand.Rand, p *program, pol *policy.Policy) {
		first := p.judge(t, pol)
		if again := p.judge(t, pol); !reflect.DeepEqual(first, again) {
			t.Error("two runs differ")
		}
		pol.Baseline = first.Debt
		if result := p.judge(t, pol); result.Failed() || result.Summary.Baselined != len(first.Findings) {
			t.Errorf("%d findings were recorded, and then: %+v", len(first.Findings), result)
		}
		fn := p.packages[r.IntN(len(p.packages))].Funcs[r.IntN(8)]
		fn.Bounds = append(fn.Bounds, facts.Site{Pos: facts.Pos{File: "a.go", Line: fn.Line + 5}})
		if !p.judge(t, pol).Failed() {
			t.Errorf("a new bounds check in %s passed", fn.Symbol)
		}
	})
}

func TestGapNeverHolds(t *testing.T) {
	for _, check := range policy.Checks() {
		rule := map[policy.Argument]string{
			policy.NoArgument:      "require = '" + check.Name + "'",
			policy.LimitArgument:   check.Name + " = 1000",
			policy.GlobsArgument:   check.Name + " = 'nothing'",
			policy.RegexpsArgument: check.Name + " = 'nothing'",
		}[check.Argument]
		eachProgram(t, rule, func(_ *rand.Rand, p *program, pol *policy.Policy) {
			for _, fn := range p.funcs {
				fn.Gaps = []facts.Gap{{Kind: facts.GapMessage}, {Kind: facts.GapVerdict}, {Kind: facts.GapListing}}
			}
			pol.Baseline = p.judge(t, pol).Debt
			if s := p.judge(t, pol).Summary; s.Held > 0 || s.Unproven < len(p.funcs) {
				t.Errorf("%s: %+v", check.Name, s)
			}
		})
	}
}
