package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// This file checks contracts, which are directives on the methods of interfaces:
//
//	type Encoder interface {
//		//gcgate:noalloc
//		Encode(dst []byte) int
//	}
//
// A call of Encode then needs no proof, and in return every implementation is held to the
// check. A type need not import an interface to implement it. So the pair is judged in the
// first package that has both of them among its imports, at any depth.

// promises reports whether one of the contracts is for a check.
func promises(contracts []*rules.Contract, check string) bool {
	return slices.ContainsFunc(contracts, func(c *rules.Contract) bool { return c.Assertion.Check == check })
}

// checkContracts judges the implementations that pkg is the first to have in one program with their contract.
func (r *Runner) checkContracts(pkg *program.Package) {
	visible := append(slices.Collect(pkg.Below), pkg)
	judgedByImport := r.pairsOfImports(pkg)
	for _, home := range visible {
		byMethod := r.rules.Of(home).Contracts
		for _, method := range slices.Sorted(maps.Keys(byMethod)) {
			for _, c := range byMethod[method] {
				// A test's fakes are held to an ordinary contract only under -test.
				if !pkg.ProbesOnly || strings.HasSuffix(c.Pos.File, "_test.go") {
					r.checkContract(pkg, c, visible, judgedByImport)
				}
			}
		}
	}
}

// pairsOfImports returns a test of whether one of pkg's imports in the main module sees two packages.
func (r *Runner) pairsOfImports(pkg *program.Package) func(a, b *program.Package) bool {
	var views []map[*program.Package]bool
	for _, u := range pkg.Imports {
		if imported := r.prog.Package(u); imported != nil && imported.Main {
			view := map[*program.Package]bool{imported: true}
			for below := range imported.Below {
				view[below] = true
			}
			views = append(views, view)
		}
	}
	return func(a, b *program.Package) bool {
		return slices.ContainsFunc(views, func(view map[*program.Package]bool) bool { return view[a] && view[b] })
	}
}

// checkContract judges the implementations of one contract, in the packages that pkg can see.
func (r *Runner) checkContract(pkg *program.Package, c *rules.Contract, visible []*program.Package, judgedByImport func(a, b *program.Package) bool) {
	c.Assertion.Outcome.Judged = true
	// A package can compile a shape of a generic method without importing the interface.
	compilers := slices.DeleteFunc(slices.Clone(visible), func(p *program.Package) bool { return !p.Main || judgedByImport(p, c.Home) })
	for _, owner := range visible {
		if owner.Main {
			for _, impl := range owner.Typed().Implementations(c.Home.Typed(), c.Method) {
				r.checkImplementation(pkg, c, impl, judgedByImport(owner, c.Home), compilers)
			}
		}
	}
	// Of other people's types, only those count that the code puts in the interface.
	for _, typ := range pkg.ConvertedTo(c.Home, c.Method) {
		owner := pkg.Lookup(typ.Package)
		if owner == nil || owner.Main {
			continue
		}
		if impl, ok := owner.Typed().Implementation(typ.Local, c.Home.Typed(), c.Method); ok {
			r.checkImplementation(pkg, c, impl, false, visible)
		}
	}
}

// checkImplementation holds one method to a contract. If an import has judged it already,
// that leaves only the instances of a generic method that are among the code of compilers.
func (r *Runner) checkImplementation(pkg *program.Package, c *rules.Contract, impl decl.Implementation, judgedByImport bool, compilers []*program.Package) {
	home, check := pkg.Lookup(impl.Method.Package), Named(c.Assertion.Check)
	if impl.Abstract {
		// The type passes the method on to an interface that it embeds, which needs a contract as strong.
		embedded := r.rules.Of(home).Contracts[impl.Method.Local]
		if !judgedByImport && !promises(embedded, check.Name) && !promises(embedded, noalloc) {
			r.reportEmbedded(pkg, c, impl)
		}
		return
	}
	for _, d := range home.DeclsNamed(impl.Method.Local) {
		var funcs []*program.Func
		switch {
		case d.Generic:
			funcs = program.ShapesAmong(compilers, home, d)
		case judgedByImport:
			continue
		default:
			funcs = home.FuncsOf(home, d)
		}
		a := r.rules.Implement(c, d, home)
		for _, fn := range funcs {
			pass := r.newPass(fn.Package, home, d, fn, a)
			pass.run()
			// A func parameter is left to the callers, but one that calls through the interface does not see the receiver.
			if impl.OfFunc {
				pass.ReportFunc(Diagnostic{
					Status:  finding.Unproven,
					Message: fmt.Sprintf("cannot prove that %s %s: its receiver is a function, which could be anything", d.Name, check.Promise),
					Hint:    "implement the interface with a type of its own, or accept the method with //gcgate:allow " + check.Name + " REASON",
				})
			}
		}
	}
}

// reportEmbedded reports, at the contract, a type that passes its method on to an interface with none.
func (r *Runner) reportEmbedded(pkg *program.Package, c *rules.Contract, impl decl.Implementation) {
	pass := r.newPass(pkg, c.Home, &source.Func{Name: c.Method, Pos: c.Pos}, nil, c.Assertion)
	typ, method := pass.short(program.SymbolOf(impl.Type)), pass.short(program.SymbolOf(impl.Method))
	pass.report(c.Pos, Diagnostic{
		Status:  finding.Unproven,
		Message: fmt.Sprintf("cannot prove that %s %s: %s implements it by embedding %s, which could be anything", c.Method, pass.Check.Promise, typ, method),
		Hint:    "put the directive on that method too, or write the method out and allow its call",
	})
}
