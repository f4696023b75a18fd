package cost

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/testenv"
)

func parseVerdicts(text []byte) []output.Message {
	raw, _ := output.Parse(bytes.NewReader(text), runtime.GOARCH, output.Verdicts)
	return slices.DeleteFunc(raw.Messages, func(m output.Message) bool { return m.Kind != output.CanInline && m.Kind != output.CannotInline })
}

// A module is built with the go command, and counts its builds.
type module struct {
	t      *testing.T
	dir    string
	files  map[string][]byte
	builds int
}

func newModule(t *testing.T, sources map[string]string) *module {
	m := &module{t: t, dir: t.TempDir(), files: map[string][]byte{}}
	m.write(filepath.Join(m.dir, "go.mod"), []byte("module m\ngo "+strings.TrimPrefix(testenv.Go(t).Release(), "go")+"\n"))
	for name, text := range sources {
		m.write(filepath.Join(m.dir, name), []byte(text))
		if filepath.Dir(name) == "." {
			m.files[filepath.Join(m.dir, name)] = []byte(text)
		}
	}
	return m
}

func (m *module) write(name string, data []byte) string {
	_ = os.MkdirAll(filepath.Dir(name), 0o777)
	if err := os.WriteFile(name, data, 0o666); err != nil {
		m.t.Fatal(err)
	}
	return name
}

func (m *module) compile(replaced map[string][]byte) ([]output.Message, error) {
	m.builds++
	dir, overlay := m.t.TempDir(), map[string]string{}
	for name, data := range replaced {
		overlay[name] = m.write(filepath.Join(dir, filepath.Base(name)), data)
	}
	config, _ := json.Marshal(map[string]map[string]string{"Replace": overlay})
	cmd := testenv.Command(m.t, "build", "-gcflags=-m=2", "-overlay", m.write(filepath.Join(dir, "overlay.json"), config), "./...")
	cmd.Dir = m.dir
	text, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, text)
	}
	return parseVerdicts(text), nil
}

func (m *module) funcs(names ...string) []Func {
	verdicts, err := m.compile(nil)
	if err != nil {
		m.t.Fatal(err)
	}
	m.builds = 0
	return slices.DeleteFunc(declared(m.files, verdicts), func(f Func) bool { return names != nil && !slices.Contains(names, f.Name) })
}

func (m *module) measure(funcs []Func) []*Breakdown {
	m.t.Helper()
	breakdowns, err := Measure(m.files, funcs, m.compile)
	if err != nil {
		m.t.Fatal(err)
	}
	for i, b := range breakdowns {
		if fault := checkSum(funcs[i], b); fault != "" {
			m.t.Fatal(fault)
		}
	}
	return breakdowns
}

// declared returns the functions of files that verdicts give a cost, each shape once.
func declared(files map[string][]byte, verdicts []output.Message) (funcs []Func) {
	names := map[string]string{}
	for name, src := range files {
		fset := token.NewFileSet()
		tree, _ := parser.ParseFile(fset, name, src, parser.SkipObjectResolution|parser.AllErrors)
		ast.Inspect(tree, func(n ast.Node) bool {
			name := ""
			switch n := n.(type) {
			case *ast.FuncDecl:
				name = n.Name.Name
				if receiver, _ := receiverType(n); receiver != nil {
					name = receiver.Name + "." + name
				}
			case *ast.FuncLit:
			default:
				return true
			}
			at := fset.Position(n.Pos())
			names[fmt.Sprint(filepath.Base(at.Filename), ":", at.Line)] = name
			return false
		})
	}
	for _, v := range verdicts {
		name, ok := names[fmt.Sprint(filepath.Base(v.Pos.File), ":", v.Pos.Line)]
		f := Func{name, filepath.Base(v.Pos.File), int(v.Pos.Line), sym.TypeArgs(v.Subject), v.Detail.Cost, v.Detail.Cost <= 80}
		wrapper := f.TypeArgs != "" && !strings.HasPrefix(f.TypeArgs, "[go.shape.")
		closure := name != "" && !strings.HasSuffix(strings.TrimSuffix(sym.StripTypeArgs(v.Subject), ".0"), name[strings.LastIndex(name, ".")+1:])
		if ok && !wrapper && !closure && v.Detail.Cost > 0 && !slices.ContainsFunc(funcs, func(old Func) bool {
			return old.File == f.File && old.Line == f.Line && old.TypeArgs == f.TypeArgs
		}) {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

func checkSum(f Func, b *Breakdown) (fault string) {
	if b == nil {
		return fmt.Sprintf("%+v has no breakdown", f)
	}
	sum := 0
	for _, s := range b.Statements {
		if sum += s.Cost; s.Cost < 0 {
			return fmt.Sprintf("%+v has a negative cost: %+v", f, s)
		}
	}
	if sum != f.Cost {
		return fmt.Sprintf("the statements of %+v add up to %d", f, sum)
	}
	return ""
}

func sample(t *testing.T) (*module, string) {
	src, err := os.ReadFile(filepath.Join("testdata", "sample.go"))
	if err != nil {
		t.Fatal(err)
	}
	return newModule(t, map[string]string{"sample.go": string(src)}), string(src)
}

func lineCosts(b *Breakdown) map[int]int {
	costs := map[int]int{}
	for _, s := range b.Statements {
		costs[s.From] += s.Cost
	}
	return costs
}

func TestCostOfEachStatement(t *testing.T) {
	m, src := sample(t)
	funcs := m.funcs()
	got := map[int]int{}
	for i, b := range m.measure(funcs) {
		if costs := lineCosts(b); funcs[i].Name != "Generated" {
			maps.Copy(got, costs)
		} else if !maps.Equal(costs, map[int]int{501: 3, 700: 2}) || filepath.Base(b.Statements[0].File) != "grammar.y" {
			t.Errorf("under //line, got %+v", b.Statements)
		}
	}
	for i, line := range strings.Split(src, "\n") {
		if _, want, ok := strings.Cut(line, "// want "); ok && strconv.Itoa(got[i+1]) != want {
			t.Errorf("line %d costs %d: %s", i+1, got[i+1], line)
		}
	}
}

func TestOneCompile(t *testing.T) {
	m, _ := sample(t)
	for _, names := range [][]string{{"Fact"}, {"Odd"}, {"First"}, {"R.Next", "R.peek", "WrapsFact", "List.Grow"}} {
		if m.measure(m.funcs(names...)); m.builds != 1 {
			t.Errorf("%v took %d compiles", names, m.builds)
		}
	}
}

// Each move is made by hand here, and the compiler says what it costs then.
func TestMoves(t *testing.T) {
	const prelude = "package m\ntype R struct{ pos, n int }\n//go:noinline\nfunc fill() {}\n"
	tests := []struct{ name, before, moved, after, call, helper string }{
		{"Tail", "(r *R, n int) (int, bool) {\nif r.n > 0 { return n, true }", "fill()\nr.pos, r.n = n+n+n, n+n+n\nreturn r.pos, false", "", "return slow(r, n)", "(*R, int) (int, bool)"},
		{"Assign", "(r *R, n int) int {\nif n > r.n {", "fill()\nn = r.pos + r.n*r.n*r.n", "}\nreturn n", "n = slow(n, r)", "(int, *R) int"},
		{"Void", "(r *R) {\nif r.n == 0 {", "fill()\n*r = R{n: r.n + r.pos + r.n}\nreturn", "}\nr.n--", "slow(r); return", "(*R)"},
		{"Loop", "(r *R) {\nfor { if r.n == 0 {", "fill()\nr.pos = r.n + r.pos + r.n + r.n", "continue }\nr.n-- }", "slow(r)", "(*R)"},
		{"Bare", "(a int) (n int) {\nif a == 0 { return }", "fill()\nprintln(a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a)\nreturn", "", "return slow(a, n)", "(int, int) int"},
		{"Generic", "[T any](s []T) {\nif s == nil {", "fill()\nprintln(s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s)", "}", "slow(s)", "[T any]([]T)"},
	}
	original, byHand := prelude+"var _ = Generic[int]\n", prelude+"var _ = Generic[int]\n"
	for _, test := range tests {
		original += fmt.Sprintf("func %s%s\n%s\n%s\n}\n", test.name, test.before, test.moved, test.after)
		byHand += fmt.Sprintf("func %s%s\n%s\n%s\n}\n//go:noinline\nfunc slow%[1]s%[5]s { for {} }\n",
			test.name, test.before, strings.Replace(test.call, "slow", "slow"+test.name, 1), test.after, test.helper)
	}
	m := newModule(t, map[string]string{"m.go": original})
	funcs, after := m.funcs(), newModule(t, map[string]string{"m.go": byHand}).funcs()
	breakdowns, lines := m.measure(funcs), strings.Split(original, "\n")
	for _, test := range tests {
		named := func(f Func) bool { return f.Name == test.name }
		want := after[slices.IndexFunc(after, named)].Cost
		b := breakdowns[slices.IndexFunc(funcs, named)]
		if !slices.ContainsFunc(b.Moves, func(m Move) bool {
			return m.Cost == want && m.Call == test.call && strings.Join(lines[m.From-1:m.To], "\n") == test.moved
		}) {
			t.Errorf("%s: got %+v, want %s for a cost of %d", test.name, b.Moves, test.call, want)
		}
		if move, ok := b.MoveToFit(want); !ok || move.Cost > want {
			t.Errorf("%s: the move to fit %d is %+v", test.name, want, move)
		}
		if move, ok := b.MoveToFit(57); ok {
			t.Errorf("%s: the move %+v costs less than a call", test.name, move)
		}
	}
}

func TestAdvice(t *testing.T) {
	b := &Breakdown{Statements: []Statement{{Span{From: 2, To: 2}, 10, 10}, {Span{From: 3, To: 3}, 90, 90}}}
	if got := b.Advice(80); !strings.HasSuffix(got, "cut 20, or leave a step to the callers; line 3 costs most, 90") {
		t.Errorf("with no move, got %q", got)
	}
	b.Moves = []Move{{Span{From: 3, To: 3}, 90, "slow(a)", 70}}
	for limit, end := range map[int]string{80: "", 65: ", and 5 more must go"} {
		if got := b.Advice(limit); got != "move line 3 (cost 90) into a //go:noinline function, and write `slow(a)` there: it then costs 70"+end {
			t.Errorf("for a limit of %d, got %q", limit, got)
		}
	}
}

func TestNoMoveOfWhatAlwaysRuns(t *testing.T) {
	m := newModule(t, map[string]string{"m.go": "package m\n//go:noinline\nfunc g() {}\nfunc F() {\ng()\ng()\nfor range 3 {\ng()\ng()\n}\n}\n"})
	if moves := m.measure(m.funcs("F"))[0].Moves; len(moves) > 0 {
		t.Errorf("got the moves %+v", moves)
	}
}

func TestInstanceInAnotherPackage(t *testing.T) {
	m := newModule(t, map[string]string{
		"m.go":       "\uFEFFpackage m\r\nfunc Len[S interface{ Len() int }](s S) int {\r\nn := 1\r\nreturn s.Len() + n\r\n}",
		"use/use.go": "package use\nimport \"m\"\ntype t struct{ a int `x:\"]\"` }\nfunc (t) Len() int { return 0 }\nvar F = m.Len[t]\n",
	})
	if got := lineCosts(m.measure(m.funcs("Len"))[0]); got[3] != 5 || got[4] < 57 {
		t.Errorf("got %v", got)
	}
}

func TestGenericMethod(t *testing.T) {
	if !testenv.Go(t).AtLeast("go1.27") {
		t.Skip("generic methods need Go 1.27")
	}
	m := newModule(t, map[string]string{"m.go": "package m\ntype L[T any] struct{ n int }\nfunc (l *L[T]) Map[U any](u U) U {\nl.n++\nreturn u\n}\nvar _ = new(L[int]).Map(\"\")\n"})
	if got := lineCosts(m.measure(m.funcs("L.Map"))[0]); !maps.Equal(got, map[int]int{4: 4, 5: 2}) {
		t.Errorf("got %v", got)
	}
}

func TestCgo(t *testing.T) {
	if !testenv.Go(t).Cgo() {
		t.Skip("cgo is off")
	}
	m := newModule(t, map[string]string{"m.go": "package m\n// static int get(void *p) { return 1; }\nimport \"C\"\nimport \"unsafe\"\nfunc F(p unsafe.Pointer, n C.int) C.int {\nn++\nreturn n + C.get(p)\n}\n"})
	if got := lineCosts(m.measure(m.funcs("F"))[0]); got[6] != 3 || got[7] < 57 {
		t.Errorf("got %v", got)
	}
}

func TestChangedSource(t *testing.T) {
	m, _ := sample(t)
	funcs := m.funcs("Fact")
	funcs[0].Cost++
	if got, err := Measure(m.files, funcs, m.compile); err != nil || got[0] != nil {
		t.Errorf("with the wrong cost, got %+v, %v", got, err)
	}
	funcs[0].Line++
	if _, err := Measure(m.files, funcs, m.compile); err == nil {
		t.Error("with the wrong line, got no error")
	}
}

var stdPackages = flag.String("std", "", "the `packages` that TestStd covers in place of a sample: std for all")

func stdSample(t *testing.T) []string {
	const size, seed = 8, 1
	if *stdPackages != "" {
		return strings.Fields(*stdPackages)
	}
	listing, err := testenv.Command(t, "list", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	paths := strings.Fields(string(listing))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(paths), reflect.Swapper(paths))
	return paths[:size]
}

// TestStd runs the compiler on each package itself, so that no importer is compiled again.
func TestStd(t *testing.T) {
	type pkg struct {
		ImportPath, Dir, Export string
		CompiledGoFiles         []string
		ImportMap               map[string]string
		DepOnly                 bool
	}
	listing, err := testenv.Command(t, append([]string{"list", "-json", "-export", "-compiled", "-deps"}, stdSample(t)...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var pkgs []pkg
	importcfg := ""
	for dec := json.NewDecoder(bytes.NewReader(listing)); dec.More(); {
		var p pkg
		if err := dec.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if p.Export != "" {
			pkgs, importcfg = append(pkgs, p), importcfg+"packagefile "+p.ImportPath+"="+p.Export+"\n"
		}
	}
	measured, compiles := 0, map[int]int{}
	for _, p := range slices.DeleteFunc(pkgs, func(p pkg) bool { return p.DepOnly }) {
		m, config := &module{t: t, dir: t.TempDir(), files: map[string][]byte{}}, importcfg
		for from, to := range p.ImportMap {
			config += "importmap " + from + "=" + to + "\n"
		}
		for _, name := range p.CompiledGoFiles {
			if !filepath.IsAbs(name) {
				name = filepath.Join(p.Dir, name)
			} else if src, _ := os.ReadFile(name); bytes.Contains(src, []byte("//go:cgo_")) {
				// The compiler knows cgo's own files by name.
				name = m.write(filepath.Join(m.dir, "_cgo_"+filepath.Base(name)+".go"), src)
			}
			if m.files[name], err = os.ReadFile(name); err != nil {
				t.Fatal(err)
			}
		}
		compile := func(replaced map[string][]byte) ([]output.Message, error) {
			m.builds++
			args := []string{"tool", "compile", "-p", p.ImportPath, "-std", "-m=2", "-importcfg", m.write(filepath.Join(m.dir, "importcfg"), []byte(config)), "-o", filepath.Join(m.dir, "out.a")}
			for _, name := range slices.Sorted(maps.Keys(m.files)) {
				if data, ok := replaced[name]; ok {
					name = m.write(filepath.Join(m.dir, filepath.Base(name)), data)
				}
				args = append(args, name)
			}
			return frontEnd(testenv.Command(t, args...))
		}
		verdicts, err := compile(nil)
		if err != nil {
			t.Errorf("%s: %v", p.ImportPath, err)
		}
		funcs := slices.DeleteFunc(declared(m.files, slices.DeleteFunc(verdicts, func(v output.Message) bool { return filepath.Dir(v.Pos.File) != p.Dir })),
			func(f Func) bool { return f.Cost < 60 || f.Cost > 120 })
		breakdowns, err := Measure(m.files, funcs, compile)
		if err != nil {
			t.Errorf("%s: %v", p.ImportPath, err)
		}
		for i, b := range breakdowns {
			if fault := checkSum(funcs[i], b); fault != "" {
				t.Errorf("%s: %s", p.ImportPath, fault)
			}
		}
		measured += len(funcs)
		compiles[m.builds-1]++
	}
	if t.Logf("%d functions; packages by the number of compiles: %v", measured, compiles); measured == 0 {
		t.Error("no function was measured")
	}
}

// frontEnd reads the compiler's output up to the first inlined call. Closing the pipe then stops it.
func frontEnd(cmd *exec.Cmd) ([]output.Message, error) {
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var text []byte
	lines := bufio.NewScanner(pipe)
	lines.Buffer(nil, 1<<26)
	for lines.Scan() && !bytes.Contains(lines.Bytes(), []byte(": inlining call to ")) {
		text = append(append(text, lines.Bytes()...), '\n')
	}
	_ = pipe.Close()
	verdicts := parseVerdicts(text)
	if err := cmd.Wait(); err != nil && !bytes.Contains(text, []byte(" inline ")) {
		return nil, fmt.Errorf("%w\n%s", err, text)
	}
	return verdicts, nil
}
