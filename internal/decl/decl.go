// Package decl type-checks one declaration at a time, and builds its SSA.
//
// Most verdicts come from machine code alone. The few that need types need them
// for a handful of functions, scattered over many packages. Type-checking those
// packages whole would take several times as long as the rest of a check, and
// export data has neither function bodies nor a stable format. So this package
// does the least that go/types will accept:
//
//  1. It skims each file of a package for the names that it declares, without
//     parsing it (skim.go).
//  2. For one declaration, it gathers the declarations that this one names, then
//     those that they name, and so on across packages (gather.go). Function bodies
//     other than its own are left out. So are the methods, and the types of the
//     fields, that nothing selects, since a large struct can lead to most of a program.
//  3. It hands that small program to go/types (check.go), and then to go/ssa (ssa.go).
//
// For example, checking
//
//	func (c *conn) size() int { return c.out.Len() }
//
// takes the type conn with its field out, the type bytes.Buffer, and the signature
// of its method Len. The other fields of conn are there in name only.
//
// Each declaration is checked in a universe of its own, so two types can be compared
// only if they come from the same [Checked]. The syntax is shared, however: the
// position of an object identifies it across all of them.
//
// The compiler has accepted the source, so an error here means that gcgate cannot
// read it: it uses cgo, say, or syntax that is newer than the Go that built gcgate.
// Such a declaration has [Checked.Err] set, and nothing may be concluded from it.
package decl

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// A World is what the packages of one build share. It is not safe for concurrent use.
type World struct {
	Fset  *token.FileSet
	sizes types.Sizes
	// chunks finds a declaration by a position in it.
	chunks map[*token.File]*chunk
}

// NewWorld returns an empty world for a GOARCH.
func NewWorld(goarch string) *World {
	return &World{Fset: token.NewFileSet(), sizes: types.SizesFor("gc", goarch), chunks: map[*token.File]*chunk{}}
}

// Sizeof returns the size of a basic type on the target.
func (w *World) Sizeof(t *types.Basic) int64 { return w.sizes.Sizeof(t) }

// SizeIfKnown returns the size of a type. That is not known if it depends on a type
// parameter, or on a field that is there in name only, and so has an empty type.
func (w *World) SizeIfKnown(typ types.Type) (size int64, known bool) {
	if !isWhole(typ) {
		return 0, false
	}
	return w.sizes.Sizeof(typ), true
}

func isWhole(typ types.Type) bool {
	if _, isParam := types.Unalias(typ).(*types.TypeParam); isParam {
		return false
	}
	switch t := typ.Underlying().(type) {
	case *types.Array:
		return isWhole(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if empty, ok := field.Type().(*types.Struct); ok && empty.NumFields() == 0 || !isWhole(field.Type()) {
				return false
			}
		}
	}
	return true
}

// Line returns the file and line of a position, after any //line comment. The file has forward slashes.
func (w *World) Line(at token.Pos) (file string, line int) {
	p := w.Fset.Position(at)
	return filepath.ToSlash(p.Filename), p.Line
}

// DeclAt returns the declaration that holds a position, such as that of an object, or nil.
func (w *World) DeclAt(at token.Pos) *Decl {
	c := w.chunks[w.Fset.File(at)]
	if c == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(c.decls, at, func(d *Decl, at token.Pos) int {
		if at >= d.Syntax.End() {
			return -1
		}
		return max(int(d.Syntax.Pos()-at), 0)
	})
	if !found {
		return nil
	}
	return c.decls[i]
}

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
	// Lookup returns the package of the build that has a LinkPath, or nil.
	Lookup func(linkPath string) *Package

	name  string
	files []*file
	// index lists the chunks that may declare a name, which is ".M" for a method.
	index map[string][]*chunk
	// found holds the results of Decls.
	found map[string][]*Decl
	err   error
}

// A file is a File that has been cut into chunks.
type file struct {
	pkg  *Package
	path string
	src  []byte
	// chunks starts with the one that has the package clause and the imports.
	chunks []*chunk
	// imports is by the name that the file uses. Dot imports are apart.
	imports map[string]importSpec
	dots    []importSpec
}

// A chunk is a piece of a file that can be parsed by itself.
type chunk struct {
	file       *file
	start, end int
	line       int

	syntax *ast.File
	decls  []*Decl
	err    error
}

// A Decl is a function, or one line or group of a const, type or var declaration.
type Decl struct {
	Package *Package
	Syntax  ast.Decl
	// Names are those that it declares. A method is "T.M", with T as it is written.
	Names []string

	chunk   *chunk
	checked *Checked
}

func (p *Package) load() {
	if p.index != nil {
		return
	}
	p.index, p.found = map[string][]*chunk{}, map[string][]*Decl{}
	for _, f := range p.Files {
		src, err := f.Read()
		if err != nil {
			p.err = errors.Join(p.err, err)
			continue
		}
		p.files = append(p.files, p.skim(f.Path, src))
	}
}

// Err returns why some of p's files could not be read. Every [Checked] that uses p has it too.
func (p *Package) Err() error {
	p.load()
	return p.err
}

// declaredName returns the name in p's package clause. It is "" if no file can be
// read, and then whatever uses the package fails to type-check.
func (p *Package) declaredName() string {
	for i := 0; p.name == "" && i < len(p.Files); i++ {
		src, err := p.Files[i].Read()
		if err != nil {
			continue
		}
		if syntax, err := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly); err == nil {
			p.name = syntax.Name.Name
		}
	}
	return p.name
}

// Decl returns the declaration of "name", or of the method "T.M", or nil.
func (p *Package) Decl(name string) *Decl {
	if all := p.Decls(name); all != nil {
		return all[0]
	}
	return nil
}

// Decls returns every declaration of a name. There can be several of "init" and "_".
// A method is found under its type's own name, even if it is declared through an alias.
func (p *Package) Decls(name string) []*Decl {
	p.load()
	if found, ok := p.found[name]; ok {
		return found
	}
	typ, method, isMethod := strings.Cut(name, ".")
	key := name
	if isMethod {
		key = "." + method
	}
	var found []*Decl
	for _, c := range p.index[key] {
		for _, d := range c.parse() {
			receiver, declaresMethod := strings.CutSuffix(d.Names[0], key)
			if slices.Contains(d.Names, name) || isMethod && declaresMethod && p.unalias(receiver) == typ {
				found = append(found, d)
			}
		}
	}
	p.found[name] = found
	return found
}

// unalias returns the type of p that a receiver's name stands for.
func (p *Package) unalias(name string) string {
	const longestChain = 100 // A file that does not compile can have a cycle.
	for range longestChain {
		spec := p.TypeSpec(name)
		if spec == nil || !spec.Assign.IsValid() {
			break
		}
		name = typeName(spec.Type)
	}
	return name
}

// TypeSpec returns the syntax of one of p's types, or nil.
func (p *Package) TypeSpec(name string) *ast.TypeSpec {
	if d := p.Decl(name); d != nil {
		return d.typeSpec()
	}
	return nil
}

func (d *Decl) typeSpec() *ast.TypeSpec {
	if group, ok := d.Syntax.(*ast.GenDecl); ok && group.Tok == token.TYPE {
		return group.Specs[0].(*ast.TypeSpec)
	}
	return nil
}

// Mentioning returns at least the declarations whose text contains word, in source order.
func (p *Package) Mentioning(word string) (decls []*Decl) {
	p.load()
	text := []byte(word)
	for _, f := range p.files {
		if !bytes.Contains(f.src, text) {
			continue
		}
		for _, c := range f.chunks {
			if bytes.Contains(f.src[c.start:c.end], text) {
				decls = append(decls, c.parse()...)
			}
		}
	}
	return decls
}

// IsTest reports whether d is in a _test.go file.
func (d *Decl) IsTest() bool { return strings.HasSuffix(d.chunk.file.path, "_test.go") }

func (c *chunk) parse() []*Decl {
	if c.syntax != nil {
		return c.decls
	}
	w, src := c.file.pkg.World, c.file.src[c.start:c.end]
	if c.start > 0 {
		src = append([]byte("package p;"), src...)
	}
	c.syntax, c.err = parser.ParseFile(w.Fset, c.file.path, src, parser.SkipObjectResolution)
	positions := w.Fset.File(c.syntax.FileStart)
	w.chunks[positions] = c
	if c.start > 0 {
		positions.AddLineColumnInfo(0, c.file.path, c.line, 1)
	}
	for _, syntax := range c.syntax.Decls {
		switch syntax := syntax.(type) {
		case *ast.FuncDecl:
			c.addFunc(syntax)
		case *ast.GenDecl:
			c.addGroup(syntax)
		}
	}
	return c.decls
}

func (c *chunk) add(syntax ast.Decl, names []string) {
	if names != nil {
		c.decls = append(c.decls, &Decl{Package: c.file.pkg, Syntax: syntax, Names: names, chunk: c})
	}
}

func (c *chunk) addFunc(syntax *ast.FuncDecl) {
	name := syntax.Name.Name
	if syntax.Recv != nil && len(syntax.Recv.List) == 1 {
		name = typeName(syntax.Recv.List[0].Type) + "." + name
	}
	c.add(syntax, []string{name})
}

// addGroup makes a declaration of each line of a group. Constants stay together
// where the meaning of one depends on its place.
func (c *chunk) addGroup(group *ast.GenDecl) {
	dependsOnPlace := func(s ast.Spec) bool { return s.(*ast.ValueSpec).Values == nil || mentions(s, "iota") }
	if group.Tok == token.CONST && slices.ContainsFunc(group.Specs, dependsOnPlace) {
		c.add(group, namesOf(group.Specs...))
		return
	}
	for _, spec := range group.Specs {
		c.add(&ast.GenDecl{TokPos: spec.Pos(), Tok: group.Tok, Specs: []ast.Spec{spec}}, namesOf(spec))
	}
}

func namesOf(specs ...ast.Spec) (names []string) {
	for _, spec := range specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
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
