package judge_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A chain is a random list of packages, each of which can call into itself and
// those before it. Each has the same source, and made-up machine code.
type chain struct {
	root     string
	packages []madeUpCode
	funcs    map[string]*code.Func
	// messages are the same for every package.
	messages []output.Message
}

const funcsInPackage, linesInFunc = 8, 10

func randomChain(r *rand.Rand, root string) *chain {
	c := &chain{root: root, funcs: map[string]*code.Func{}}
	for n := range int32(funcsInPackage) {
		verdict := output.Message{Pos: output.Pos{File: "a.go", Line: linesInFunc*n + 2, Column: 6}, Subject: fmt.Sprint("F", n)}
		if verdict.Kind, verdict.Detail = output.CanInline, new(output.Explanation); r.IntN(2) == 0 {
			verdict.Kind, verdict.Detail.Reason = output.CannotInline, "marked go:noinline"
		}
		c.messages = append(c.messages, verdict)
	}
	for i := range 1 + r.IntN(4) {
		var pkg madeUpCode
		for n := range int32(funcsInPackage) {
			fn := &code.Func{Header: code.Header{Symbol: fmt.Sprintf("m/p%d.F%d", i, n), File: "a.go", Line: linesInFunc*n + 2, Size: 100}}
			for k := range r.Int32N(3) {
				callee := fmt.Sprintf("m/p%d.F%d", r.IntN(i+1), r.IntN(funcsInPackage))
				if leaves := []string{"runtime.newobject", "", "runtime.memmove", "runtime.fromTheFuture"}; r.IntN(4) == 0 {
					callee = leaves[r.IntN(len(leaves))]
				}
				addOp(fn, code.Op{Kind: code.Call, Callee: callee}, 1+k)
			}
			addOp(fn, code.Op{Kind: code.Return}, 8)
			for range r.IntN(3) {
				addBoundsCheck(fn, 5+r.Int32N(3))
			}
			pkg, c.funcs[fn.Symbol] = append(pkg, fn), fn
		}
		c.packages = append(c.packages, pkg)
	}
	return c
}

func addOp(fn *code.Func, op code.Op, line int32) {
	op.PC = int32(len(fn.Ops))
	fn.Ops, fn.Spans = append(fn.Ops, op), append(fn.Spans, code.Span{File: fn.File, Line: fn.Line + line, PC: op.PC, Inline: -1})
}

func addBoundsCheck(fn *code.Func, line int32) {
	addOp(fn, code.Op{Kind: code.Call, Callee: "runtime.panicBounds"}, line)
}

// madeUpCode is a code.Set.
type madeUpCode []*code.Func

func (m madeUpCode) Len() int                 { return len(m) }
func (m madeUpCode) Header(i int) code.Header { return m[i].Header }
func (m madeUpCode) Symbol(i int) string      { return m[i].Symbol }
func (m madeUpCode) Line(i int) int32         { return m[i].Line }
func (m madeUpCode) Func(i int) *code.Func    { return m[i] }

func (m madeUpCode) Lookup(symbol string) (int, bool) {
	i := slices.IndexFunc(m, func(fn *code.Func) bool { return fn.Symbol == symbol })
	return i, i >= 0
}

func (m madeUpCode) Users(func(string) bool) (all []int) {
	for i := range m {
		all = append(all, i)
	}
	return all
}

// units returns the packages, which have their messages once they are fetched.
func (c *chain) units() (units []*program.Unit) {
	src := []byte("package p\n")
	for n := range funcsInPackage {
		src = fmt.Appendf(src, "func F%d() {%s}\n", n, strings.Repeat("\n", linesInFunc-1))
	}
	for i, pkg := range c.packages {
		path := fmt.Sprint("m/p", i)
		u := &program.Unit{
			Package: policy.Package{Path: path, LinkPath: path, Dir: filepath.Join(c.root, path), Main: true}, ID: path, Imports: slices.Clone(units),
			Target: &object.Header{Version: "go1.26.8", GOOS: "linux", GOARCH: "amd64"}, Evidence: &output.Evidence{Has: output.Listing, Code: pkg},
		}
		u.Source.Files = []*source.File{source.NewFile(filepath.Join(u.Dir, "a.go"), func() ([]byte, error) { return src, nil })}
		units = append(units, u)
	}
	return units
}

func (c *chain) fetch(requests []program.Request) error {
	for _, r := range requests {
		r.Unit.Evidence = &output.Evidence{Has: r.Need, Code: r.Unit.Evidence.Code, Messages: c.messages}
	}
	return nil
}

func (c *chain) judge(t *testing.T, g *judge.Gate) *finding.Result {
	t.Helper()
	result, err := judge.Gates{g}.Judge(&program.Build{Units: c.units(), Whole: true, Fetch: c.fetch}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (c *chain) record(t *testing.T, g *judge.Gate) baseline.Baseline {
	t.Helper()
	return record(t, g.Baseline, g, &program.Build{Units: c.units(), Whole: true, Fetch: c.fetch})
}

// record returns into with what b needs to pass.
func record(t *testing.T, into baseline.Baseline, g *judge.Gate, b *program.Build) baseline.Baseline {
	t.Helper()
	_, records, err := judge.Gates{g}.Record(b, nil, judge.RecordOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		into = into.With(r.Update)
	}
	return into
}

// reaches is the plain definition that noalloc has to agree with.
func (c *chain) reaches(from string, trusted string, goals ...string) bool {
	seen := map[string]bool{}
	for work := []string{from}; len(work) > 0; work = work[1:] {
		if slices.Contains(goals, work[0]) {
			return true
		}
		if fn := c.funcs[work[0]]; fn != nil && !seen[work[0]] {
			seen[work[0]] = true
			for _, op := range fn.Ops {
				if op.Kind == code.Call && op.Callee != trusted {
					work = append(work, op.Callee)
				}
			}
		}
	}
	return false
}

func eachChain(t *testing.T, rules string, try func(*rand.Rand, *chain, *judge.Gate)) {
	t.Helper()
	root := t.TempDir()
	for seed := range uint64(200) {
		p, err := policy.Parse("gcgate.toml", []byte("[[rule]]\npackages = 'm/...'\n"+rules), checks.Grammar())
		if err != nil {
			t.Fatal(err)
		}
		p.Dir = root
		r := rand.New(rand.NewPCG(seed, 1))
		if try(r, randomChain(r, root), &judge.Gate{Policy: p}); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func (madeUpCode) Inliners(func(string) bool) []int { return nil }
