package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A contract is a directive on a method of an interface. It proves the calls of
// that method, and is asserted of each implementation.
type contract struct {
	*assertion
	home *program.Package
	pos  source.Pos
	// method is "T.M".
	method string
}

// contractsBelow returns those of pkg and of all that it imports.
func (j *judge) contractsBelow(pkg *program.Package) (contracts []*contract) {
	for _, p := range append(slices.Collect(pkg.Below), pkg) {
		byMethod := j.obligationsOf(p).contracts
		for _, method := range slices.Sorted(maps.Keys(byMethod)) {
			contracts = append(contracts, byMethod[method]...)
		}
	}
	return contracts
}

// judgeContracts holds to each contract the methods that pkg is the first to have
// in one program with it: a type need not import an interface to implement it.
func (j *judge) judgeContracts(pkg *program.Package) {
	closures := map[*program.Package]map[*program.Package]bool{}
	for _, u := range pkg.Imports {
		if p := j.prog.Package(u); p != nil && p.Main {
			closures[p] = map[*program.Package]bool{p: true}
			for below := range p.Below {
				closures[p][below] = true
			}
		}
	}
	for _, c := range j.contractsBelow(pkg) {
		c.outcome.judged = true
		for _, owner := range append(slices.Collect(pkg.Below), pkg) {
			if !owner.Main {
				continue
			}
			met := slices.ContainsFunc(slices.Collect(maps.Values(closures)), func(closure map[*program.Package]bool) bool { return closure[owner] && closure[c.home] })
			for _, impl := range owner.Flow().Implementations(c.home.Flow(), c.method) {
				j.judgeImplementation(pkg, c, impl, met)
			}
		}
		// Of other people's types, those count that the code puts in the interface.
		for _, typ := range pkg.ConvertedTo(c.home, c.method) {
			if owner := pkg.Lookup(typ.Package); owner != nil && !owner.Main {
				if impl, ok := owner.Flow().Implementation(typ.Local, c.home.Flow(), c.method); ok {
					j.judgeImplementation(pkg, c, impl, false)
				}
			}
		}
	}
}

// judgeImplementation judges only pkg's own instances of a method that an import has met.
func (j *judge) judgeImplementation(pkg *program.Package, c *contract, impl flow.Implementation, met bool) {
	home := pkg.Lookup(impl.Method.Package)
	if impl.Abstract {
		if !met && !slices.ContainsFunc(j.obligationsOf(home).contracts[impl.Method.Local], func(other *contract) bool { return other.Check == c.Check || other.Check == noalloc }) {
			j.doubtEmbedded(pkg, c, impl)
		}
		return
	}
	for _, d := range home.DeclsNamed(impl.Method.Local) {
		compiler := home
		if d.Generic {
			compiler = pkg
		} else if met {
			continue
		}
		a := *c.assertion
		a.outcome = outcomeIn(j.outcomes, outcomeKey{decl: d.Pos, check: c.Check, directive: c.pos})
		a.because = []finding.Note{{Location: j.locate(c.pos), Message: "it implements " + sym.ShortName(sym.Join(c.home.LinkPath, c.method), home.LinkPath) + ", which has the directive"}}
		for _, fn := range compiler.FuncsOf(home, d) {
			s := j.newSubject(compiler, home, d, fn, &a)
			// A func parameter is left to the callers, but one that calls through the interface does not see the receiver.
			if s.judge(); impl.OfFunc {
				s.atDecl(problem{
					status:  finding.Unproven,
					message: fmt.Sprintf("cannot prove that %s %s: its receiver is a function, which could be anything", d.Name, c.check.promise),
					hint:    "implement the interface with a type of its own, or accept the method with //gcgate:allow " + c.check.Name + " REASON",
				})
			}
		}
	}
}

// doubtEmbedded reports a struct that passes a method on to an interface with no contract.
func (j *judge) doubtEmbedded(pkg *program.Package, c *contract, impl flow.Implementation) {
	name := func(n flow.Name) string { return sym.ShortName(symbolOf(n), c.home.LinkPath) }
	j.newSubject(pkg, c.home, &source.Func{Name: c.method, Pos: c.pos}, nil, c.assertion).add(c.pos, problem{
		status:  finding.Unproven,
		message: fmt.Sprintf("cannot prove that %s %s: %s implements it by embedding %s, which could be anything", c.method, c.check.promise, name(impl.Type), name(impl.Method)),
		hint:    "put the directive on that method too, or write the method out and allow its call",
	})
}
