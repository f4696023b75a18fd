package source

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
)

// A placement is where a directive should end up.
type placement struct {
	Text, Func string
	Target     Target
	From, To   int
}

// A writer makes a source file, and notes what each of its directives covers.
type writer struct {
	*rand.Rand
	lines []string
	want  []placement
	fn    string
}

func (w *writer) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

// node writes a function or statement, perhaps with a directive above or after its first line.
func (w *writer) node(target Target, first string, rest func()) {
	index, comment := len(w.want), fmt.Sprintf("%s%d", w.oneOf("//gcgate:", "// gcgate:", "//GCGate: "), len(w.want))
	directed := w.IntN(2) == 0
	if directed {
		w.want = append(w.want, placement{Text: fmt.Sprint(index), Func: w.fn, Target: target})
		if w.IntN(2) == 0 {
			first += " " + comment
		} else {
			w.lines = append(w.lines, strings.Split(w.oneOf("", "// Prose.\n")+comment+w.oneOf("", "\n// Prose."), "\n")...)
		}
	}
	w.lines = append(w.lines, first)
	from := len(w.lines)
	rest()
	if directed && target == TargetStatement {
		w.want[index].From, w.want[index].To = from, len(w.lines)
	}
}

func (w *writer) block(depth int, end string) func() {
	return func() {
		for range 1 + w.IntN(3) {
			w.statement(depth)
		}
		w.lines = append(w.lines, end)
	}
}

func (w *writer) statement(depth int) {
	if depth > 2 || w.IntN(2) == 0 {
		lines := strings.Split(w.oneOf("n++", "n = s[n]", "var x = `//gcgate:text`", "f(n,\nn)", "return", "defer f()", "n = n +\n1"), "\n")
		w.node(TargetStatement, lines[0], func() { w.lines = append(w.lines, lines[1:]...) })
		return
	}
	first, end, _ := strings.Cut(w.oneOf("if n > 0 {|}", "for i := range s {|}", "for {|}", "{|}", "g := func() {|}", "go func() {|}()"), "|")
	w.node(TargetStatement, first, w.block(depth+1, end))
}

func randomSource(seed uint64) (string, []placement) {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 0)), lines: []string{"package p"}}
	for i := range 4 {
		header, name, _ := strings.Cut(w.oneOf("func F#() {|F#", "func (t *T[K]) M#() {|(*T).M#", "func (T) M#(n int) {|T.M#", "func G#[T any]() {|G#", "var v# = func() {|v#"), "|")
		w.fn, w.lines = strings.ReplaceAll(name, "#", fmt.Sprint(i)), append(w.lines, "")
		w.node(TargetFunc, strings.ReplaceAll(header, "#", fmt.Sprint(i)), w.block(0, "}"))
	}
	return w.oneOf("", "\uFEFF") + strings.Join(w.lines, w.oneOf("\n", "\r\n")), w.want
}

func TestDirectivesCoverWhatTheyStandBy(t *testing.T) {
	for seed := range uint64(500) {
		src, want := randomSource(seed)
		f, err := Parse("a.go", []byte(src))
		if err != nil {
			t.Fatalf("%v in\n%s", err, src)
		}
		var got []placement
		for _, d := range f.Directives {
			p := placement{Text: d.Text, Func: d.Func.Name, Target: d.Target}
			if len(d.Span) > 0 {
				p.From, p.To = d.Span[0].From, d.Span[0].To
			}
			got = append(got, p)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s\n got %v\nwant %v", src, got, want)
		}
	}
}

func TestSpanFollowsLineComments(t *testing.T) {
	f, err := Parse("a.go", []byte("package p\nfunc F() {\n//line gram.y:100\n\tF()\n//line a.go:6\n}\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := Span{{File: "a.go", From: 2, To: 3}, {File: "gram.y", From: 100, To: 101}, {File: "a.go", From: 6, To: 6}}
	if got := f.Funcs[0].Span; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSpanOfACgoCallIsInOrder(t *testing.T) {
	f, err := Parse("a.go", []byte("package p\nfunc F() {\n\tg(/*line :4:3*/a, /*line :5:3*/b /*line :6:2*/)\n}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := f.Funcs[0].Span, (Span{{File: "a.go", From: 2, To: 7}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(compiletest.Sample)
	f.Add("package p\n//gcassert:inline\nfunc (T) M[K any](s []int) {\n/*line x.y:9:1*/ if s[0] > 0 { // gcassert:bce\n} else { //gcgate:noalloc\n}\n}")
	f.Add("package p\nvar a, b = func() {\nswitch {\n/* gcgate:nocall */ case true:\n//gcgate:nobounds\n}\n}, 1 //gcgate:inline")
	f.Add("package p\n/*gcgate\ninline*/\n// gcgat:inline\nfunc F() {} /* gcgate nocall */")
	f.Add("package p\n/*gcgate\ninline*/\nfunc F() {}")
	for seed := range uint64(2) {
		src, _ := randomSource(seed)
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		outline := Outline("a.go", []byte(src))
		file, err := Parse("a.go", []byte(src))
		if err != nil {
			return
		}
		for _, d := range file.Funcs {
			if !slices.ContainsFunc(outline.Funcs, func(o *Func) bool { return o.Name == d.Name }) {
				t.Errorf("the outline lacks %s", d.Name)
			}
			for _, n := range d.Nodes() {
				if !slices.Contains(d.NodesAt(n.Pos), n) {
					t.Errorf("the node at %v is not on its own first line", n.Pos)
				}
			}
		}
		for _, d := range file.Directives {
			if d.Target != TargetNone && d.Target != TargetVariable && !slices.Contains(file.Funcs, d.Func) {
				t.Errorf("%+v belongs to none of %d functions", d, len(file.Funcs))
			}
			if (d.Target == TargetStatement || d.Target == TargetLine || d.Target == TargetVariable) && len(d.Span) == 0 {
				t.Errorf("%+v covers no line", d)
			}
		}
		// A directive must be found whether or not the file has another, which the quick scan sees.
		more, err := Parse("a.go", []byte(src+"\n\n//gcgate:inline\n"))
		if err == nil && len(more.Directives) != len(file.Directives)+1 {
			t.Errorf("%d directives, but %d with one more", len(file.Directives), len(more.Directives))
		}
	})
}

func TestAStatementThatLeavesItsLoopDoesNotRepeat(t *testing.T) {
	const src = `package p
func F() {
	f()
outer:
	for f() {
		f() // repeats
		if f() { // repeats
			f()
			return
		}
		for f() { // repeats
			if f() { // repeats
				f() // repeats
				break // repeats
			}
			if f() { // repeats
				f()
				break outer
			}
		}
		switch { // repeats
		case f(): // repeats
			f() // repeats
			break // repeats
		default: // repeats
			if f() { // repeats
				continue // repeats
			}
			panic(f())
		}
		g(func() { // repeats
			f()
		}) // repeats
	}
}`
	file, err := Parse("a.go", []byte(src))
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(src, "\n") {
		if got := file.Funcs[0].RepeatsAt(Pos{File: "a.go", Line: i + 1}); got != strings.HasSuffix(line, "// repeats") && strings.TrimSpace(line) != "}" {
			t.Errorf("line %d, %q: repeats is %v", i+1, line, got)
		}
	}
}
