package flow_test

import (
	"flag"
	"go/ast"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/decl/decltest"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/source"
)

// The verdicts of whole call trees are held against the real allocator by the tests of the
// command. These tests check the reason that is given, and the line that it points to.

const bufferHeader = `package p

import "sync"

type E struct { buf, spare []byte; rows [][]byte; next *E; seen map[int]bool }

var Default E
var pool sync.Pool

func (e *E) reset() { e.buf = nil }
func (e *E) with(f func()) { f() }
func unseen(*E)
func F(e *E, p []byte, n int) []byte {
`

func TestLossOfAppend(t *testing.T) {
	// @ marks the append in question, and # the line that is to blame, if any.
	for body, want := range map[string]flow.Reason{
		"@ e.buf = append(e.buf[:0], p...)":                               flow.Kept,
		"@ p = append(p, 1) | return p":                                   flow.Kept,
		"@ p = append(p, 1)":                                              flow.Dropped,
		"@ e.spare = append(e.buf, p...)":                                 flow.Dropped,
		"@ e.buf = append([]byte(nil), p...)":                             flow.FromNil,
		"# e.buf = nil | @ e.buf = append(e.buf, p...)":                   flow.FromNil,
		"@ e.buf = append(make([]byte, 0, n), p...)":                      flow.FromFresh,
		"var a [8]byte | @ e.buf = append(a[:0], p...)":                   flow.FromArray,
		"@ e.buf = append(e.buf[1:], p...)":                               flow.FromClipped,
		"@ e.buf = append(e.buf, p...) | # e.buf = e.buf[n:]":             flow.Replaced,
		"@ e.buf = append(e.buf, p...) | # Default.buf = nil":             flow.Replaced,
		"@ e.buf = append(e.buf, p...) | Default.spare = nil":             flow.Kept,
		"@ e.buf = append(e.buf, p...) | # *e = E{}":                      flow.Replaced,
		"@ e.buf = append(e.buf, p...) | *e = E{buf: e.buf[:0]}":          flow.Kept,
		"@ e.buf = append(e.buf, p...) | e.with(e.reset)":                 flow.Replaced,
		"@ e.buf = append(e.buf, p...) | unseen(e)":                       flow.NotShown,
		"@ e.next.buf = append(e.next.buf, p...) | # e.next = &E{}":       flow.Replaced,
		"@ e.rows[n] = append(e.rows[n], p...)":                           flow.Kept,
		"@ e.rows[n+1] = append(e.rows[n], p...)":                         flow.Dropped,
		"@ e.rows[n] = append(e.rows[n], p...) | # clear(e.rows)":         flow.Replaced,
		"for ; e != nil; e = e.next { | @ e.buf = append(e.buf, 1) | }":   flow.Kept,
		"@ e.buf = append(e.buf, 1) | e.buf, e.spare = e.spare, e.buf":    flow.Kept,
		"@ _ = append(<-make(chan []byte), p...)":                         flow.NotShown,
		"x := pool.Get().(*E) | @ x.buf = append(x.buf, 1) | pool.Put(x)": flow.Kept,
	} {
		src, blamed := bufferHeader, 0
		for line := range strings.SplitSeq(body, " | ") {
			if rest, ok := strings.CutPrefix(line, "@"); ok {
				line = rest + " //@"
			} else if rest, ok := strings.CutPrefix(line, "#"); ok {
				line, blamed = rest, strings.Count(src, "\n")+1
			}
			src += line + "\n"
		}
		f, at := marked(t, src+"return nil\n}")
		got := f.Root(flow.Successful, nil).LossOf(flow.Append, at)
		if got.Reason != want || blamed > 0 && got.At.Line != blamed {
			t.Errorf("%s: the reason is %d at line %d, want %d at line %d", body, got.Reason, got.At.Line, want, blamed)
		}
	}
}

func TestSteadyState(t *testing.T) {
	p := decltest.Load(`package p
		type Q struct{ items []int }
		func New() *Q { q := new(Q); q.items = nil; return q }
		func (q *Q) Push(v int) { q.items = append(q.items, v) }
		func (q *Q) Pop()       { q.items = q.items[:len(q.items)-1] }
		func (q *Q) Shift()     { q.items = q.items[1:] }
		func (q *Q) Close()     { *q = Q{} }`)
	w := flow.NewWorld(p.World)
	root := func(name string, line int) *flow.Context {
		f, err := w.FuncAt(p, name, source.Pos{File: decltest.File, Line: line}, false)
		if f == nil {
			t.Fatalf("%s is not found: %v", name, err)
		}
		return f.Root(flow.Successful, nil)
	}
	steady := w.NewSteadyState()
	steady.Add(root("Q.Push", 4))
	if drops := steady.DropsIn(root("Q.Pop", 5)); drops != nil {
		t.Errorf("Pop drops %v", drops)
	}
	if drops := steady.DropsIn(root("Q.Shift", 6)); len(drops) != 1 || drops[0].At.Line != 6 || drops[0].Place != "Q.items" || drops[0].KeptBy.Local != "(*Q).Push" {
		t.Errorf("Shift drops %v", drops)
	}
	drops := steady.DropsElsewhere(p, func(name decl.Name) bool { return name.Local == "(*Q).Shift" })
	if len(drops) != 1 || drops[0].Func.Local != "(*Q).Close" {
		t.Errorf("the other functions drop %v", drops)
	}
}

var packages = flag.String("packages", "bufio encoding/csv log/slog text/tabwriter", "what TestStandardLibrary analyses")

// TestStandardLibrary checks that the analysis of real code comes to an end, with an answer for nearly every append.
func TestStandardLibrary(t *testing.T) {
	root := decltest.Load("")
	w := flow.NewWorld(root.World)
	reasons := map[flow.Reason]int{}
	for path := range strings.FieldsSeq(*packages) {
		p := root.Import(path)
		for _, d := range p.Mentioning("append(") {
			syntax, isFunc := d.Syntax.(*ast.FuncDecl)
			if !isFunc {
				continue
			}
			ast.Inspect(syntax.Body, func(n ast.Node) bool {
				if name, ok := n.(*ast.Ident); ok && name.Name == "append" {
					file, line := p.World.Line(n.Pos())
					at := source.Pos{File: file, Line: line}
					f, err := w.FuncAt(p, d.Names[0], at, false)
					if f == nil {
						t.Fatalf("%s.%s is not found: %v", path, d.Names[0], err)
					}
					reasons[f.Root(flow.Successful, nil).LossOf(flow.Append, at).Reason]++
				}
				_, isLiteral := n.(*ast.FuncLit)
				return !isLiteral
			})
		}
	}
	total := 0
	for _, n := range reasons {
		total += n
	}
	if reasons[flow.Kept] < total/3 || reasons[flow.NotShown] > total/10 {
		t.Errorf("of %d appends, the counts by reason are %v", total, reasons)
	}
}
