package decl

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// SSA builds the code of a function. For a variable it builds a function that
// initialises just that variable, and that holds the function literals in its value.
// The callees in it have signatures and positions, but no code. Each expression has an
// ssa.DebugRef, which gives its position. Each call builds the function anew.
//
// go/ssa builds whole packages, so the declaration is moved into a package of its own
// that has the same path. This is an unusual use of go/ssa, and TestStandardLibrary pins it.
func (d *Decl) SSA() (fn *ssa.Function, err error) {
	// The types are not kept in d, since SSA takes their place and they are large.
	checked := d.check()
	if checked.Err != nil {
		return nil, checked.Err
	}
	defer func() {
		if r := recover(); r != nil {
			fn, err = nil, fmt.Errorf("the SSA builder failed: %v", r)
		}
	}()
	prog := ssa.NewProgram(d.Package.World.Fset, ssa.BareInits|ssa.BuildSerially|ssa.GlobalDebug)
	prog.CreatePackage(types.Unsafe, nil, nil, true)
	for _, pkg := range checked.packages {
		prog.CreatePackage(pkg, nil, nil, true)
	}
	info, twin := checked.Info, types.NewPackage(checked.Package.Path(), checked.Package.Name())
	info.InitOrder = slices.DeleteFunc(info.InitOrder, func(i *types.Initializer) bool { return !holds(d.Syntax, i.Lhs[0].Pos()) })
	var obj *types.Func
	if syntax, ok := d.Syntax.(*ast.FuncDecl); ok {
		original := info.Defs[syntax.Name].(*types.Func)
		obj = types.NewFunc(original.Pos(), twin, original.Name(), original.Signature())
		info.Defs[syntax.Name] = obj
	}
	pkg := prog.CreatePackage(twin, []*ast.File{{Name: ast.NewIdent(twin.Name()), Decls: []ast.Decl{d.Syntax}}}, info, false)
	pkg.Build()
	if obj == nil {
		return pkg.Func("init"), nil
	}
	return prog.FuncValue(obj), nil
}
