package decl_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/decl/decltest"
)

var packages = flag.String("packages", "bufio encoding/csv slices sync/atomic text/tabwriter", "what TestStandardLibrary builds")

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

// TestSkimFindsEveryDeclaration holds the skimmer to what go/parser finds in whole files.
func TestSkimFindsEveryDeclaration(t *testing.T) {
	root := decltest.Load(awkward)
	for _, path := range []string{"p", "time", "go/types", "reflect"} {
		p := root.Import(path)
		for _, f := range p.Files {
			src, err := f.Read()
			if err != nil {
				t.Fatal(err)
			}
			fset := token.NewFileSet()
			syntax, err := parser.ParseFile(fset, f.Path, src, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for name, ident := range declaredIn(syntax) {
				d, line := p.Decl(name), fset.Position(ident.Pos()).Line
				if d == nil {
					t.Errorf("%s:%d: %s is not found", f.Path, line, name)
					continue
				}
				_, first := p.World.Line(d.Syntax.Pos())
				_, last := p.World.Line(d.Syntax.End())
				if line < first || line > last {
					t.Errorf("%s:%d: %s is found at lines %d to %d", f.Path, line, name, first, last)
				}
			}
		}
	}
	if root.Decl("fake") != nil {
		t.Error("text in a string or comment is taken for a declaration")
	}
}

func declaredIn(file *ast.File) map[string]*ast.Ident {
	idents := map[string]*ast.Ident{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv != nil {
				for part := range ast.Preorder(n.Recv.List[0].Type) {
					if receiver, ok := part.(*ast.Ident); ok {
						name = receiver.Name + "." + name
						break
					}
				}
			}
			idents[name] = n.Name
		case *ast.TypeSpec:
			idents[n.Name.Name] = n.Name
		case *ast.ValueSpec:
			for _, name := range n.Names {
				idents[name.Name] = name
			}
		default:
			return true
		}
		return false
	})
	delete(idents, "_")
	delete(idents, "init")
	return idents
}

// TestStandardLibrary checks that what is gathered is enough for real code: every
// function and variable has its types and its SSA, with no error.
func TestStandardLibrary(t *testing.T) {
	for path := range strings.FieldsSeq(*packages) {
		p := decltest.Load("").Import(path)
		for _, d := range p.Mentioning("") {
			fn, err := d.SSA()
			syntax, isFunc := d.Syntax.(*ast.FuncDecl)
			if err != nil {
				t.Errorf("%s.%s: %v", path, d.Names[0], err)
			} else if isFunc && syntax.Body != nil && syntax.Name.Name != "_" && len(fn.Blocks) == 0 {
				t.Errorf("%s.%s has no code", path, d.Names[0])
			}
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	for src, want := range map[string]string{
		"package p; func F() int { return missing }":                         "undefined: missing",
		"package p; type T struct{ x Gone }; func F(t T) { _ = t.x }":        "undefined: Gone",
		"package p; func F() { for x of y {} }":                              "expected",
		"package p; import \"C\"; func F() { C.f() }":                        "no Go source",
		"package p; type T struct{ x Gone; y int }; func F(t T) { _ = t.y }": "",
	} {
		_, err := decltest.Load(src).Decl("F").SSA()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", src, err, want)
		}
	}
}

func TestConstantsSeeEveryField(t *testing.T) {
	d := decltest.Load(`package p; import "unsafe"; type T struct{ a [3]int64; b U }; type U struct{ c int64 }
		func F() uintptr { return unsafe.Sizeof(T{}) }`).Decl("F")
	result := d.Syntax.(*ast.FuncDecl).Body.List[0].(*ast.ReturnStmt).Results[0]
	if got := d.Check().Info.Types[result].Value.String(); got != "32" {
		t.Errorf("the size is %s, want 32", got)
	}
}

func TestMembers(t *testing.T) {
	p := decltest.Load(`package p
		import ("io"; "sync")
		type Base struct { sync.Locker; hidden func() }
		type Other = Base
		func (*Other) Grow() {}
		type T struct { *Base; io.Closer; n int }
		func (T) Lock() {}`)
	members, err := p.Members("T")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		got = append(got, members[name].Name.String())
	}
	want := []string{"io.Closer.Close", "p.(*Base).Grow", "p.T.Lock", "sync.Locker.Unlock", "p.Base.hidden", "p.T.n"}
	if !slices.Equal(got, want) {
		t.Errorf("the members are %q, want %q", got, want)
	}
	if found := p.Implementations(p.Import("sync"), "Locker.Lock"); len(found) != 2 || !found[0].Abstract || found[1].Method.Local != "T.Lock" {
		t.Errorf("the implementations are %v", found)
	}
}
