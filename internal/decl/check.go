package decl

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Checked is a declaration with the types of its expressions.
type Checked struct {
	Info *types.Info
	// Package has only what the declaration needs.
	Package *types.Package
	// Err is set if the declaration could not be parsed or type-checked. Info is then incomplete.
	Err error

	// packages are Package and all that it uses.
	packages []*types.Package
}

// Check type-checks d, once.
func (d *Decl) Check() *Checked {
	if d.checked == nil {
		d.checked = d.check()
	}
	return d.checked
}

func (d *Decl) check() *Checked {
	s := newSubset(d)
	for {
		checked := s.check(d.Package)
		// T{1, 2} uses fields without naming them, and only types tell which.
		before := len(s.selectors)
		for _, name := range unkeyedFields(d.Syntax, checked.Info) {
			s.selects(name)
		}
		if len(s.selectors) == before {
			return checked
		}
	}
}

// unkeyedFields returns the names of the fields that struct literals without keys fill.
func unkeyedFields(syntax ast.Node, info *types.Info) (names []string) {
	for n := range ast.Preorder(syntax) {
		literal, ok := n.(*ast.CompositeLit)
		if !ok || len(literal.Elts) == 0 || info.TypeOf(literal) == nil {
			continue
		}
		typ := info.TypeOf(literal).Underlying()
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = pointer.Elem().Underlying()
		}
		_, keyed := literal.Elts[0].(*ast.KeyValueExpr)
		if fields, ok := typ.(*types.Struct); ok && !keyed {
			for field := range fields.Fields() {
				names = append(names, field.Name())
			}
		}
	}
	return names
}

// A checker runs go/types on each package of a subset, as the imports lead to it.
type checker struct {
	subset  *subset
	home    *Package
	result  *Checked
	checked map[*Package]*types.Package
}

// check type-checks the subset, and records the types of the expressions in home.
// It then checks the other packages that are given, which home need not import.
func (s *subset) check(home *Package, others ...*Package) *Checked {
	result := &Checked{Err: s.err, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{},
	}}
	c := &checker{s, home, result, map[*Package]*types.Package{}}
	result.Package = c.checkPackage(home)
	for _, p := range others {
		c.checkPackage(p)
	}
	return result
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (c *checker) checkPackage(p *Package) (checked *types.Package) {
	if c.checked[p] != nil {
		return c.checked[p]
	}
	checked = types.NewPackage(p.LinkPath, p.declaredName())
	c.checked[p] = checked
	c.result.packages = append(c.result.packages, checked)
	c.fail(p.err)
	config := types.Config{Sizes: p.World.sizes, IgnoreFuncBodies: p != c.home, Error: c.report}
	config.Importer = importerFunc(func(path string) (*types.Package, error) {
		if path == "unsafe" {
			return types.Unsafe, nil
		}
		if imported := p.Import(path); imported != nil {
			return c.checkPackage(imported), nil
		}
		return nil, errors.New("it has no Go source")
	})
	var info *types.Info
	if p == c.home {
		info = c.result.Info
	}
	var files []*ast.File
	for _, f := range c.subset.files[p] {
		files = append(files, c.subset.syntaxOf(f))
	}
	defer func() {
		if r := recover(); r != nil {
			c.fail(fmt.Errorf("the type checker failed: %v", r))
		}
	}()
	_ = types.NewChecker(&config, p.World.Fset, checked, info).Files(files) // report has had each error.
	return checked
}

// report keeps an error, unless it is due to what the subset leaves out. The soft
// errors are of that kind: a function without a body, or an import that is not used.
func (c *checker) report(err error) {
	e, ok := errors.AsType[types.Error](err)
	if ok && (e.Soft || slices.ContainsFunc(c.subset.unread, func(n ast.Node) bool { return holds(n, e.Pos) })) {
		return
	}
	c.fail(err)
}

func (c *checker) fail(err error) { c.result.Err = cmp.Or(c.result.Err, err) }

func holds(n ast.Node, at token.Pos) bool { return n.Pos() <= at && at < n.End() }
