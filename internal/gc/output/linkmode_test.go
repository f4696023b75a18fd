package output

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// addresses takes the address of one of everything.
const addresses = `package sample
type T struct{ a [40]int; p *int }
func (t *T) M() {}
var G T
var Hook func()
//go:noinline
func run(f func(int) int) int { return f(1) }
//go:noinline
func each(fs []func()) { fs[0]() }
func plain() {}
func Literal() int { return run(func(i int) int { return G.a[i] }) }
func Captures(n int) int { return run(func(i int) int { return i + n }) }
func Stored() { Hook = func() { G.p = nil } }
func Listed() { each([]func(){plain, func() {}, func() { Hook() }, plain, plain}) }
func Method(t *T) { Hook = t.M }
func Deferred(t *T) { defer t.M(); go plain(); Hook() }
func Copies(to *T, from *[40]int) { to.a = *from; G.a = [40]int{} }
func Switch(x, y int) int {
	switch x {
	case 0: y += 4; case 1: y *= 7; case 2: y--; case 3: y ^= 9; case 4: y |= 11; case 5: y &= 15; case 6: y <<= 3; case 7: y >>= 2
	}
	return y
}`

// TestLinkModesReadAlike compares what the code calls and refers to in each way of linking
// with the same in an ordinary program.
func TestLinkModesReadAlike(t *testing.T) {
	for _, target := range []string{
		"amd64 -dynlink", "arm64 -dynlink", "386 -shared", "386 -dynlink", "arm -shared", "arm -dynlink",
		"ppc64le -shared", "ppc64le -dynlink", "s390x -dynlink", "riscv64 -dynlink", "loong64 -dynlink", "aix/ppc64",
	} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(target)
			want, got := uses(t, path.Base(words[0])), uses(t, words[0], words[1:]...)
			for _, name := range slices.Sorted(maps.Keys(want)) {
				if !slices.Equal(got[name], want[name]) {
					t.Errorf("%s uses %q, want %q", name, got[name], want[name])
				}
			}
		})
	}
}

// uses returns, for each function of addresses, what it refers to or calls. A call through
// a register is "". It leaves out the runtime, whose calls do depend on the way of linking.
func uses(t *testing.T, target string, flags ...string) map[string][]string {
	t.Helper()
	evidence := listingOf(t, target, func(text []byte) []byte { return text }, flags...)
	byFunc := map[string][]string{}
	for i := range evidence.Code.Len() {
		fn := evidence.Code.Func(i)
		if fn.Unknown != "" {
			t.Errorf("%s: %s", fn.Symbol, fn.Unknown)
		}
		names := slices.DeleteFunc(slices.Collect(fn.Mentions), sym.InRuntime)
		if slices.ContainsFunc(fn.Ops, func(op code.Op) bool { return op.Callee == "" && (op.Kind == code.Call || op.Kind == code.TailCall) }) {
			names = append(names, "")
		}
		slices.Sort(names)
		byFunc[fn.Symbol] = slices.Compact(names)
	}
	return byFunc
}

func listingOf(t *testing.T, target string, edit func([]byte) []byte, flags ...string) *Evidence {
	t.Helper()
	compiled := compiletest.Compile(t, target, addresses, flags...)
	raw, err := Parse(bytes.NewReader(edit(compiled.Output)), path.Base(target), Listing)
	if err != nil {
		t.Fatal(err)
	}
	return raw.Complete(open(t, compiled.ArchiveFile))
}

func TestLostClosureIsAGap(t *testing.T) {
	respell := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("·f(SB)"), []byte("·f@NEW(SB)")) }
	set := listingOf(t, "amd64", respell).Code
	i, _ := set.Lookup(compiletest.LinkPath + ".Literal")
	if unknown := set.Func(i).Unknown; !strings.Contains(unknown, "Literal.func1") {
		t.Errorf("Unknown is %q", unknown)
	}
}
