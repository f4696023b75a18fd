package output

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// TestObjectAgreesWithListing compares the compiler's two accounts of std.
func TestObjectAgreesWithListing(t *testing.T) {
	patterns := compiletest.Std(t, "sync", "text/template/parse")
	root := compiletest.GOROOT(t)
	object.GOROOT = func() fs.FS { return os.DirFS(root) }
	for _, goarch := range []string{"amd64", "arm64"} {
		t.Run(goarch, func(t *testing.T) {
			raws := map[string]*Raw{}
			files := compiletest.Build(t, goarch, Flags(Listing), patterns, func(path string, output io.Reader) {
				raw, err := Parse(output, goarch, Listing)
				if err != nil {
					t.Fatal(err)
				}
				raws[path] = raw
			})
			archives := map[string]*object.Archive{}
			for path, file := range files {
				archives[path] = open(t, file)
			}
			c := comparison{t: t}
			for _, path := range slices.Sorted(maps.Keys(raws)) {
				c.pkg(raws[path], archives[path], func(path string) *object.Archive { return archives[path] })
				delete(raws, path)
			}
			t.Logf("%d functions, %d transfers of control, %d deferred calls, %d jump tables, %d references, %d differences",
				c.funcs, c.ops, c.deferred, c.tables, c.refs, c.differences)
			if c.deferred == 0 || c.tables == 0 || c.refs == 0 {
				t.Error("the packages do not have one of everything")
			}
		})
	}
}

func open(t testing.TB, file string) *object.Archive {
	t.Helper()
	a, err := object.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	return a
}

type comparison struct {
	t                                               *testing.T
	funcs, ops, deferred, tables, refs, differences int
}

func (c *comparison) differ(format string, args ...any) {
	if c.differences++; c.differences <= 30 {
		c.t.Errorf("%.600s", fmt.Sprintf(format, args...))
	}
}

func (c *comparison) pkg(raw *Raw, a *object.Archive, imports func(string) *object.Archive) {
	// Complete takes the lines from the object, so they are compared before it.
	printed := map[string][]code.Span{}
	for _, l := range raw.listings {
		printed[fmt.Sprint(l.Symbol, l.abiWrapper)] = l.Spans
	}
	evidence := raw.Complete(a)
	listed := evidence.Code.(*set)
	compiled, ok := a.Code(imports)
	if !ok || len(evidence.Gaps) > 0 || compiled.Len() != listed.Len() {
		c.t.Fatalf("%s: read: %v, gaps: %q", listed.Header(0).Symbol, ok, evidence.Gaps)
	}
	candidates := map[string][]int{}
	for i := range compiled.Len() {
		name := sym.TrimInlineHash(compiled.Header(i).Symbol)
		candidates[name] = append(candidates[name], i)
	}
	for i := range listed.Len() {
		want := listed.Func(i)
		c.count(want)
		c.outerLines(want, printed[fmt.Sprint(want.Symbol, listed.funcs[i].abiWrapper)])
		symbol, want := want.Symbol, withoutHashes(want)
		var difference string
		found := slices.IndexFunc(candidates[want.Symbol], func(j int) bool {
			difference = firstDifference(withoutHashes(compiled.Func(j)), want)
			return difference == ""
		})
		if found < 0 || want.Unknown != "" {
			c.differ("%s: %s %s", symbol, difference, want.Unknown)
			continue
		}
		j := candidates[want.Symbol][found]
		candidates[want.Symbol] = slices.Delete(candidates[want.Symbol], found, found+1)
		name := compiled.Header(j).Symbol
		if inObject, ok := compiled.Lookup(name); !ok || inObject != j && !listed.funcs[i].abiWrapper || compiled.Header(inObject).Symbol != name {
			c.differ("%s: Lookup finds another function", symbol)
		}
	}
	c.users(compiled)
	c.users(listed)
	names := func(s code.Set) (names []string) {
		s.Inliners(func(name string) bool {
			names = append(names, sym.TrimInlineHash(name))
			return false
		})
		slices.Sort(names)
		return slices.Compact(names)
	}
	if !slices.Equal(names(compiled), names(listed)) {
		c.differ("%s: the inlined functions differ", listed.Header(0).Symbol)
	}
}

// users asks for one symbol in sixteen.
func (c *comparison) users(s code.Set) {
	wanted := func(symbol string) bool { return len(symbol)%16 == 1 }
	users := s.Users(wanted)
	for i := range s.Len() {
		if _, found := slices.BinarySearch(users, i); found {
			continue
		}
		if fn := s.Func(i); slices.ContainsFunc(fn.Ops, func(op code.Op) bool { return wanted(op.Callee) }) ||
			slices.ContainsFunc(fn.Refs, func(ref code.Ref) bool { return wanted(ref.Symbol) }) {
			c.differ("%s: Users misses it", fn.Symbol)
		}
	}
}

func (c *comparison) count(fn *code.Func) {
	c.funcs, c.ops, c.refs = c.funcs+1, c.ops+len(fn.Ops), c.refs+len(fn.Refs)
	for _, op := range fn.Ops {
		if op.Deferred {
			c.deferred++
		}
		if op.Targets != nil {
			c.tables++
		}
	}
}

func (c *comparison) outerLines(fn *code.Func, printed []code.Span) {
	outer := code.Func{Spans: printed}
	for _, op := range fn.Ops {
		got, want := fn.SpanAt(op.PC), outer.SpanAt(op.PC)
		for node := int(got.Inline); node >= 0; node = fn.Tree[node].Parent {
			got.Line = fn.Tree[node].Line
		}
		if got.Line != want.Line || got.Inline != want.Inline {
			c.differ("%s+%d: at %+v in the object, and %+v in the listing", fn.Symbol, op.PC, got, want)
		}
	}
}

// withoutHashes also drops what only a listing has.
func withoutHashes(fn *code.Func) *code.Func {
	fn.Symbol, fn.Instructions = sym.TrimInlineHash(fn.Symbol), nil
	fn.Marks = append([]code.Mark(nil), slices.DeleteFunc(fn.Marks, func(m code.Mark) bool { return m.Kind != code.Barrier })...)
	for i := range fn.Ops {
		fn.Ops[i].Callee = sym.TrimInlineHash(fn.Ops[i].Callee)
	}
	for i := range fn.Refs {
		fn.Refs[i].Symbol = sym.TrimInlineHash(fn.Refs[i].Symbol)
	}
	fn.Refs = slices.Compact(fn.Refs)
	for i := range fn.Tree {
		fn.Tree[i].Func, fn.Tree[i].Column = sym.TrimInlineHash(fn.Tree[i].Func), 0
	}
	return fn
}

func firstDifference(got, want *code.Func) string {
	if reflect.DeepEqual(got, want) {
		return ""
	}
	var out bytes.Buffer
	listDifference(&out, []code.Header{got.Header}, []code.Header{want.Header})
	listDifference(&out, got.Ops, want.Ops)
	listDifference(&out, got.Refs, want.Refs)
	listDifference(&out, got.Marks, want.Marks)
	listDifference(&out, got.Spans, want.Spans)
	listDifference(&out, got.Tree, want.Tree)
	return fmt.Sprintf("%s%s (no inner lines: %v)", &out, got.Unknown, want.NoInnerLines)
}

func listDifference[T any](out io.Writer, got, want []T) {
	for len(got) > 0 && len(want) > 0 && reflect.DeepEqual(got[0], want[0]) {
		got, want = got[1:], want[1:]
	}
	if len(got)+len(want) > 0 {
		fmt.Fprintf(out, "the object has %+v, the listing %+v; ", got[:min(1, len(got))], want[:min(1, len(want))])
	}
}
