package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestGarbageOracle runs generated functions that move buffers around at random.
// None that holds nogarbage or max_allocs may allocate more than that allows.
func TestGarbageOracle(t *testing.T) {
	t.Parallel()
	const funcs, limit = 200, 2
	for i := range *oracleSeeds {
		seed := *oracleFirst + i
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := &bufferProgram{Rand: rand.New(rand.NewPCG(seed, 0))}
			list := "\nvar funcs = []func(*state, []byte, int) ([]byte, error){"
			for len(g.funcs) < funcs {
				list += fmt.Sprintf("F%d, ", len(g.funcs))
				g.addFunc()
			}
			dir := t.TempDir()
			for name, text := range map[string]string{
				"go.mod":      "module example.com/m\n\ngo 1.26\n",
				"main.go":     bufferHarness + strings.Join(g.funcs, "\n") + list + "}\n",
				"gcgate.toml": fmt.Sprintf("[[rule]]\npackages = '.'\nfuncs = 'F*'\nrequire = 'nogarbage'\nmax_allocs = %d\nlevel = 'warning'\n", limit),
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			measured, failing := measureAndCheck(t, dir)
			for check, allowed := range map[string]float64{"nogarbage": 0, "max_allocs": limit} {
				var held, confirmed int
				for i, source := range g.funcs {
					allocs, ran := measured[fmt.Sprintf("F%d/%s", i, check)]
					switch _, failed := failing[fmt.Sprintf("F%d %s", i, check)]; {
					case !ran:
						t.Fatalf("F%d did not run", i)
					case !failed && allocs > allowed:
						t.Errorf("%s holds, but it allocates %v times:\n%s", check, allocs, source)
					case !failed:
						held++
					case allocs > allowed:
						confirmed++
					}
				}
				t.Logf("%s: %d held; of the %d others, %d allocated too much in the run", check, held, funcs-held, confirmed)
				if held < funcs/5 || confirmed < funcs/20 {
					t.Errorf("the verdicts of %s are too one-sided to show anything", check)
				}
			}
		})
	}
}

const bufferHarness = `package main

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
)

type state struct {
	a, b  []byte
	inner struct{ c []byte }
}

type failure struct{ in int }

func (*failure) Error() string { return strconv.Itoa(0) }

var (
	data = make([]byte, 100)
	pool = sync.Pool{New: func() any { return new(state) }}
	size int
)

//go:noinline
func twice(f func()) { f(); f() }

func main() {
	for i, f := range funcs {
		var warm, cold float64
		for in := range 8 {
			s, dst, failed := new(state), []byte(nil), false
			call := func() {
				out, err := f(s, dst[:0], in)
				if failed = failed || err != nil; err == nil && cap(out) > cap(dst) {
					dst = out
				}
			}
			cold = max(cold, testing.AllocsPerRun(2, func() { *s, dst = state{}, nil; call() }))
			for range 40 {
				call()
			}
			if n := testing.AllocsPerRun(40, call); !failed {
				warm = max(warm, n)
			}
		}
		fmt.Printf("F%d/nogarbage %v\nF%[1]d/max_allocs %[3]v\n", i, warm, cold)
	}
}

`

type bufferProgram struct {
	*rand.Rand
	funcs []string
	// calls has the number of calls that each function can lead to, which keeps the run short.
	calls []int
	made  int
}

func (g *bufferProgram) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *bufferProgram) addFunc() {
	g.made = 0
	body := g.block(2, true)
	g.funcs, g.calls = append(g.funcs, fmt.Sprintf("%sfunc F%d(s *state, dst []byte, in int) ([]byte, error) {\nlocal := %s\n_ = local\n%s%s\n}\n",
		g.pick("", "//go:noinline\n"), len(g.funcs), g.pick("s.a", "s.b[:0]", "dst", "[]byte(nil)"), body, g.result())), append(g.calls, g.made)
}

func (g *bufferProgram) result() string {
	return g.pick("return dst, nil", "return dst, nil", "return dst, nil", "return local, nil")
}

func (g *bufferProgram) buffer() string {
	return g.pick("s.a", "s.a", "s.b", "s.inner.c", "dst", "dst", "local")
}

// operand is mostly target itself, as in real code.
func (g *bufferProgram) operand(target string) string {
	if g.IntN(8) == 0 {
		return g.pick(g.buffer(), g.buffer()+"[:0]", target+"[:0:0]", target+"[len("+target+"):]", "[]byte(nil)")
	}
	return g.pick(target, target+"[:0]")
}

func (g *bufferProgram) block(depth int, mayReturn bool) (text string) {
	for range 1 + g.IntN(2) {
		text += g.statement(depth, mayReturn) + "\n"
	}
	return text
}

func (g *bufferProgram) statement(depth int, mayReturn bool) string {
	target, test := g.buffer(), fmt.Sprintf("in&%d %s 0", 1<<g.IntN(3), g.pick("==", "!="))
	switch n := g.IntN(20); {
	case n < 1:
		return fmt.Sprintf("%s = %s", target, g.operand(g.buffer()))
	case n < 2:
		return g.pick("s.a, s.b = s.b, s.a", "*s = state{a: s.a[:0], b: s.b}", "s.inner.c = nil", "size = len(append(s.a[:0], data...))")
	case n < 3:
		return fmt.Sprintf("if cap(%s) %s 128 {\n%s = make([]byte, %s)\n}", target, g.pick("<", "<", "<", "<=", ">="), g.pick(target, target, g.buffer()), g.pick("128", "128", "64"))
	case n < 5 && mayReturn:
		return fmt.Sprintf("if %s {\n%s\n}", test, g.pick("return nil, &failure{in}", "return dst, &failure{in}", g.result()))
	case n < 9 && len(g.funcs) > 0 && mayReturn:
		callee := g.IntN(len(g.funcs))
		if g.made+g.calls[callee] < 6 {
			g.made += g.calls[callee] + 1
			return fmt.Sprintf("{\nout, err := F%d(%s, %s, in)\n%s\n%s = out\n}", callee, g.pick("s", "s", "s", "&state{}"), g.operand(target),
				g.pick("if err != nil {\nreturn nil, err\n}", "if err != nil {\nreturn nil, err\n}", "_ = err"), target)
		}
	case depth == 0:
	case n < 11:
		return fmt.Sprintf("if %s {\n%s} else {\n%s}", test, g.block(depth-1, mayReturn), g.block(depth-1, mayReturn))
	case n < 12:
		return fmt.Sprintf("for range in & 3 {\n%s}", g.block(depth-1, mayReturn))
	case n < 13:
		return fmt.Sprintf(g.pick("twice(func() {\n%s})", "defer func() {\n%s}()"), g.block(depth-1, false))
	case n < 14:
		return fmt.Sprintf("{\ns := pool.Get().(*state)\ns.a, s.b, s.inner.c = s.a[:0], s.b[:0], s.inner.c[:0]\n%s%s\n}", g.block(depth-1, mayReturn), g.pick("pool.Put(s)", "pool.Put(s)", "if "+test+" {\npool.Put(s)\n}"))
	}
	return fmt.Sprintf(g.pick("%s = append(%s, data...)", "%s = append(%s, data...)", "%s = strconv.AppendInt(%s, 1e12, 10)"), target, g.operand(target))
}
