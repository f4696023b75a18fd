package source

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func TestInstancesCompile(t *testing.T) {
	const src = `package p
import "cmp"
type Map[K comparable, V any] struct{}
type Float interface{ ~float32 | ~float64 }
type Number interface{ Float | ~int }
type Sizer interface{ Size() int }
type Less[T any] interface{ Less(T) bool }
func (*Map[_, _]) Get() {}
func (Map[K, V]) Len() {}
func Two[A, B any]() {}
func Sum[T Number]() {}
func Sort[S ~[]E, E cmp.Ordered]() {}
func Keys[M ~map[K]V, K comparable, V interface{}]() {}
func Text[T string | []byte]() {}
func Size[T Sizer, E error]() {}
func NoSelf[T Less[T]]() {}
func NoMixed[T interface{ ~int; Size() int }]() {}
func NoCycle[T ~[]T]() {}
`
	p := &Package{Files: []*File{NewFile("/p.go", func() ([]byte, error) { return []byte(src), nil })}}
	funcs, err := p.Funcs()
	if err != nil {
		t.Fatal(err)
	}
	uses := ""
	for _, f := range funcs {
		text, ok := p.Instance(f)
		if ok == strings.HasPrefix(f.Name, "No") {
			t.Errorf("%s: got %q, %t", f.Name, text, ok)
		} else if ok {
			uses += "var _ = " + text + "\n"
		}
	}
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "p.go", src+uses, 0)
	if err == nil {
		_, err = (&types.Config{Importer: importer.ForCompiler(fset, "source", nil)}).Check("p", fset, []*ast.File{tree}, nil)
	}
	if err != nil {
		t.Errorf("%v in:\n%s", err, uses)
	}
}
