package source

import (
	"go/ast"
	"maps"
	"slices"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Initialiser returns a function that stands for the initial values of p's variables,
// which the compiler turns into code of their own. It is named "init", stands at a package
// clause and has no syntax. It leaves test files out, and is nil if p has no others.
func (p *Package) Initialiser() (*Func, error) {
	files, err := p.FilesWith(func([]byte) bool { return true })
	files = slices.DeleteFunc(files, func(f *Parsed) bool { return isTest(f.file.lines.Name()) })
	if err != nil || len(files) == 0 {
		return nil, err
	}
	p.initialiserOnce.Do(func() { p.initialiser = newInitialiser(files) })
	return p.initialiser, nil
}

func newInitialiser(files []*Parsed) *Func {
	fn := Named(sym.Init, files[0].file.pos(files[0].syntax.Package))
	fn.Initialiser = true
	for _, f := range files {
		for spec := range f.initialised {
			fn.Span = append(fn.Span, f.file.span(spec)...)
		}
	}
	fn.text = sync.OnceValue(func() map[Pos]string {
		texts := map[Pos]string{}
		for _, f := range files {
			for spec := range f.initialised {
				maps.Copy(texts, f.file.lineTexts(spec))
			}
		}
		return texts
	})
	return fn
}

// initialised yields the variables of f that are given a value.
func (f *Parsed) initialised(yield func(*ast.ValueSpec) bool) {
	for spec := range f.specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && spec.Values != nil && !yield(spec) {
			return
		}
	}
}
