package flow

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// library is the standard library, with one more package "p".
type library struct {
	world    *World
	packages map[string]*Package
}

func newLibrary(src string) *library {
	l := &library{NewWorld(build.Default.GOARCH), map[string]*Package{}}
	l.packages["p"] = &Package{World: l.world, LinkPath: "p", Import: l.load, Lookup: l.load, Files: []File{{"/p.go", func() ([]byte, error) { return []byte(src), nil }}}}
	return l
}

func (l *library) load(path string) *Package {
	if _, known := l.packages[path]; !known {
		l.packages[path] = nil
		if found, err := build.ImportDir(filepath.Join(build.Default.GOROOT, "src", path), 0); err == nil {
			p := &Package{World: l.world, LinkPath: path, Std: true, Import: l.load, Lookup: l.load}
			for _, name := range found.GoFiles {
				name = filepath.Join(found.Dir, name)
				p.Files = append(p.Files, File{name, func() ([]byte, error) { return os.ReadFile(name) }})
			}
			l.packages[path] = p
		}
	}
	return l.packages[path]
}

// declarations returns the line of each name, as the parser finds them in a whole file.
func declarations(t *testing.T, f File) map[string]int {
	src, _ := f.Read()
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, f.Path, src, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string]int{}
	whole := &chunk{}
	for _, d := range syntax.Decls {
		whole.add(d)
	}
	for _, d := range whole.decls {
		for _, name := range d.names {
			lines[name] = fset.Position(d.syntax.Pos()).Line
		}
	}
	delete(lines, "_")
	delete(lines, "init")
	return lines
}

const awkward = "\ufeffpackage p; import (\"io\"; . \"errors\")\r\n" + `
var a, b = 1., '\''; const c = "func fake() {"
var f =
func() { /* } */ }
type ( T[A any] struct{ x int }; U = T[int]
	V func(a,
		b int) )
func /* a
comment */ (t *T[A]) /**/ M() (r struct{}) { return } // func fake()
const (
	d = iota
	e
)
var raw = ` + "`\nfunc fake() {}`" + `
func 世界() { _, _ = io.EOF, New }`

func TestSkimFindsEveryDeclaration(t *testing.T) {
	l := newLibrary(awkward)
	for _, path := range []string{"p", "time", "go/types", "reflect", "net/http"} {
		p := l.load(path)
		for _, f := range p.Files {
			for name, line := range declarations(t, f) {
				if d := p.lookup(name); d == nil || l.world.line(d.syntax.Pos()) != (Line{filepath.ToSlash(f.Path), line}) {
					t.Errorf("%s is not found at %s:%d", name, f.Path, line)
				}
			}
		}
	}
	if l.load("p").lookup("fake") != nil {
		t.Error("text in a string or comment is taken for a declaration")
	}
}

// TestSlicesAreEnough checks that every expression of real code gets a type, and that every question has an answer.
func TestSlicesAreEnough(t *testing.T) {
	l := newLibrary("")
	for _, path := range []string{"bufio", "bytes", "encoding/csv", "slices", "log/slog", "text/tabwriter"} {
		p := l.load(path)
		for _, file := range p.Files {
			for _, name := range slices.Sorted(maps.Keys(declarations(t, file))) {
				for _, f := range p.lookup(name).check().funcs {
					in := f.Root(Successful, nil)
					in.inspectLive(func(n ast.Node) {
						if call, ok := n.(*ast.CallExpr); ok && f.TypeOf(call) == nil {
							t.Errorf("the call at %v has no type", l.world.line(call.Pos()))
						}
					})
					if !in.analysed().stable {
						t.Errorf("the buffers of %s do not settle", f.Name)
					}
				}
			}
		}
	}
}

func TestErrorPaths(t *testing.T) {
	const header = `package p

import ("errors"; "io")

var last error

func mark()
func try() error
func wrap(err error) error { if err == nil { return nil }; return errors.Join(err) }
func F(b bool) (err error) {
`
	for body, cold := range map[string]bool{
		"@ return io.EOF": true,
		"var p struct{ err error }; @ p.err = io.EOF; return p.err": true,
		"var p struct{ err error }; @ p.err = try(); return p.err":  false,
		"@ return last":                                                       false,
		"@ return try()":                                                      false,
		"@ if b { return nil }; return io.EOF":                                false,
		"@ if b { panic(1) }; return errors.New(``)":                          true,
		"@ panic(1)":                                                          false,
		"if err = try(); err != nil { @ }; return":                            true,
		"if err = try(); err != nil { @ }; return wrap(err)":                  true,
		"if err = try(); err != nil { @ err = try() }; return":                false,
		"if err = try(); err != nil || b { @ }; return":                       false,
		"if err = try(); err == io.EOF { @ }; return":                         true,
		"if err = try(); err != io.EOF { @ }; return":                         false,
		"if err := try(); err != nil { @ }; return":                           false,
		"switch err = try(); err { case nil: default: @ }; return":            true,
		"for range 3 { @ }; return io.EOF":                                    true,
		"for b { @ }; return io.EOF":                                          false,
		"again: b = !b; @ if b { goto again }; return io.EOF":                 false,
		"defer func() { err = nil }(); @ return io.EOF":                       false,
		"defer func() { err = wrap(err) }(); @ return io.EOF":                 true,
		"defer func() { if err == nil { err = try() } }(); @ return io.EOF":   true,
		"defer func(p *error) { *p = nil }(&err); @ return io.EOF":            false,
		"e := io.EOF; clear := func() { e = nil }; @ clear(); return e":       false,
		"if err = try(); errors.Is(err, io.EOF) { @ return err }; return nil": true,
	} {
		before, after, _ := strings.Cut(body, "@")
		at := Line{"/p.go", strings.Count(header, "\n") + 2}
		f := newLibrary(fmt.Sprintf("%s%s\nmark()\n%s\n}", header, before, after)).load("p").FuncAt("F", at, false)
		if got := !f.Root(Unfailing, nil).Reaches(at); got != cold {
			t.Errorf("%s: cold is %t", body, got)
		}
		if !f.Root(Every, nil).Reaches(at) {
			t.Errorf("%s: it is never reached", body)
		}
	}
}
