// Package flow answers what machine code cannot tell about a call tree: which
// lines lead only to an error, what a call through a value calls, and whether
// memory that grows is kept. It reads source, one declaration at a time, and
// never runs the compiler.
//
//	Func      a function or literal: its types, control flow and error paths
//	Instance  a Func with what its caller fixes: constants, func values and type arguments
//	Context   an Instance with what its caller does with the buffers that it grows
//
// What it cannot work out is never in the program's favour: such a line is
// reached, such a callee is unknown, and such a buffer is lost.
package flow

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// A World is the packages of one build. It is not safe for concurrent use.
type World struct {
	sizes types.Sizes
	fset  *token.FileSet
	// chunks finds a declaration by a position in it.
	chunks map[*token.File]*chunk
	terms  map[term]*term
	summaries
}

// NewWorld returns an empty world for a GOARCH.
func NewWorld(goarch string) *World {
	return &World{sizes: types.SizesFor("gc", goarch), fset: token.NewFileSet(), chunks: map[*token.File]*chunk{}, terms: map[term]*term{}}
}

// A Line is a line of source, after any //line comment. File has forward slashes.
type Line struct {
	File string
	Line int
}

func (w *World) line(at token.Pos) Line {
	p := w.fset.Position(at)
	return Line{filepath.ToSlash(p.Filename), p.Line}
}

// A Name is that of a function, method, field or variable.
type Name struct {
	// Package is the path that symbols have.
	Package string
	// Local is "F", "T.M", "(*T).M", "T.field" or "variable".
	Local string
}

func (n Name) String() string { return n.Package + "." + n.Local }

// A File is one of a package's Go files.
type File struct {
	Path string
	Read func() ([]byte, error)
}

// A Package is the source of one compile.
type Package struct {
	World *World
	// LinkPath is the path that its symbols have.
	LinkPath string
	Std      bool
	Files    []File
	// Import returns the package that an import declaration means by path, or nil.
	Import func(path string) *Package
	// Lookup returns the package of the build that it means by a LinkPath, or nil.
	Lookup func(linkPath string) *Package

	name  string
	files []*file
	// types names those that it declares, once they are needed.
	types []string
	// index lists the chunks that may declare a name, which is ".M" for a method.
	index map[string][]*chunk
}

// A file is a File that has been cut into declarations.
type file struct {
	pkg  *Package
	path string
	src  []byte
	// header has the package clause and the imports.
	header *chunk
	// imports is by the name that the file uses. Dot imports are apart.
	imports map[string]importSpec
	dots    []importSpec
}

type importSpec struct {
	syntax *ast.ImportSpec
	path   string
}

// A chunk is a piece of a file that can be parsed by itself.
type chunk struct {
	file       *file
	start, end int
	line       int

	syntax *ast.File
	decls  []*decl
}

// A decl is a function, or what one line or group of a const, type or var declaration declares.
type decl struct {
	file   *file
	syntax ast.Decl
	// names has "F" or "T.M" for a function.
	names []string
	// typed is there once a function in it has been asked for.
	typed *typed
}

func (p *Package) load() {
	if p.index != nil {
		return
	}
	p.index = map[string][]*chunk{}
	for _, f := range p.Files {
		// A file that cannot be read declares nothing, so nothing is shown of its functions.
		if src, err := f.Read(); err == nil {
			p.files = append(p.files, p.skim(f.Path, src))
		}
	}
}

// declaredName returns the name in p's package clause.
func (p *Package) declaredName() string {
	for i := 0; p.name == "" && i < len(p.Files); i++ {
		src, _ := p.Files[i].Read()
		if syntax, err := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly); err == nil {
			p.name = syntax.Name.Name
		}
	}
	return p.name
}

// lookup returns the declaration of "name", or of the method "T.M", or nil.
func (p *Package) lookup(name string) *decl {
	if all := p.lookupAll(name); all != nil {
		return all[0]
	}
	return nil
}

// lookupAll returns several declarations only for "init" and "_".
func (p *Package) lookupAll(name string) (found []*decl) {
	p.load()
	for _, c := range p.index[name[max(strings.IndexByte(name, '.'), 0):]] {
		for _, d := range c.parse() {
			if slices.Contains(d.names, name) {
				found = append(found, d)
			}
		}
	}
	return found
}

func (c *chunk) parse() []*decl {
	if c.syntax != nil {
		return c.decls
	}
	w, src := c.file.pkg.World, c.file.src[c.start:c.end]
	if c.start > 0 {
		src = append([]byte("package p;"), src...)
	}
	// The compiler accepted it, so an error is newer syntax, and the rest still stands.
	c.syntax, _ = parser.ParseFile(w.fset, c.file.path, src, parser.SkipObjectResolution)
	positions := w.fset.File(c.syntax.FileStart)
	if w.chunks[positions] = c; c.start > 0 {
		positions.AddLineColumnInfo(0, c.file.path, c.line, 1)
	}
	for _, syntax := range c.syntax.Decls {
		c.add(syntax)
	}
	return c.decls
}

func (c *chunk) add(syntax ast.Decl) {
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		name := syntax.Name.Name
		if syntax.Recv != nil && len(syntax.Recv.List) == 1 {
			name = typeName(syntax.Recv.List[0].Type) + "." + name
		}
		c.decls = append(c.decls, &decl{file: c.file, syntax: syntax, names: []string{name}})
	case *ast.GenDecl:
		// The meaning of a constant can depend on its place in the group.
		whole := syntax.Tok == token.CONST && slices.ContainsFunc(syntax.Specs, func(s ast.Spec) bool {
			return s.(*ast.ValueSpec).Values == nil || mentions(s, "iota")
		})
		for i, spec := range syntax.Specs {
			if !whole {
				c.decls = append(c.decls, &decl{file: c.file, syntax: &ast.GenDecl{TokPos: spec.Pos(), Tok: syntax.Tok, Specs: []ast.Spec{spec}}})
			} else if i == 0 {
				c.decls = append(c.decls, &decl{file: c.file, syntax: syntax})
			}
			switch d := c.decls[len(c.decls)-1]; spec := spec.(type) {
			case *ast.TypeSpec:
				d.names = append(d.names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					d.names = append(d.names, name.Name)
				}
			}
		}
	}
}

func mentions(syntax ast.Node, name string) bool {
	for n := range ast.Preorder(syntax) {
		if ident, ok := n.(*ast.Ident); ok && ident.Name == name {
			return true
		}
	}
	return false
}

// typeName returns the T of "*T[A]", or "".
func typeName(typ ast.Expr) string {
	switch t := ast.Unparen(typ).(type) {
	case *ast.StarExpr:
		return typeName(t.X)
	case *ast.IndexExpr:
		return typeName(t.X)
	case *ast.IndexListExpr:
		return typeName(t.X)
	case *ast.Ident:
		return t.Name
	}
	return ""
}

// declAt returns the declaration in which an object is declared, or nil.
func (w *World) declAt(at token.Pos) *decl {
	if c := w.chunks[w.fset.File(at)]; c != nil {
		if i, found := slices.BinarySearchFunc(c.decls, at, func(d *decl, at token.Pos) int {
			if at >= d.syntax.End() {
				return -1
			}
			return max(int(d.syntax.Pos()-at), 0)
		}); found {
			return c.decls[i]
		}
	}
	return nil
}

// FuncAt returns the innermost function or literal on a line of the declaration
// that is called "F", "T.M" or, for a literal at package level, by its variable's
// name. If literal is false it passes over literals in the function. It may return nil.
func (p *Package) FuncAt(name string, at Line, literal bool) *Func {
	for _, d := range p.lookupAll(name) {
		var found *Func
		for _, f := range d.check().funcs {
			if !f.Holds(at) || !literal && f.outer != nil {
				continue
			}
			if found != nil && f.outer != found {
				return nil // There are two on the line.
			}
			found = f
		}
		if found != nil {
			return found
		}
	}
	return nil
}
