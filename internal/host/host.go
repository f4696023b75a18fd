// Package host holds what the hosts of gcgate have in common.
//
// A host connects the model to a build tool. It tells the model which packages
// there are and where their source and archives lie, as a [program.Build], and it
// runs the compiler again when a check needs evidence that no archive holds.
// There are three:
//
//   - Package driver runs the go command, and sees the whole build at once.
//   - Package toolexec is run by the go command, and sees one compile.
//   - Package bazel is run by Bazel, and sees one target with its dependencies.
//
// They must give the same verdict. So each of them describes a package with a
// [Package], and [Package.Unit] is the only way from there into the model.
package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/audit"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Package describes one compiled package. It is plain data, because the
// wrapper and Bazel judge an importer in another process, and pass it on as JSON.
type Package struct {
	policy.Package
	// ID is the import path with the suffix of a test or PGO variant, as in
	// "p [p.test]". If it is empty, the import path is the ID.
	ID string `json:",omitempty"`
	// Files are the Go files that are compiled, and Imports the direct imports.
	// Each host names them in its own way, and resolves the names itself.
	Files, Imports []string
	// Tags are the build tags that the user has set.
	Tags []string `json:",omitempty"`
	// Directives marks a package of a main module that may have directives.
	Directives bool `json:",omitempty"`
	// Unjudged names the flag that makes this a debug build, such as "-race".
	Unjudged string `json:",omitempty"`
	// NotInlinable are the symbols that must inline and were found not to be inlinable.
	NotInlinable []string `json:",omitempty"`
}

// Unit returns the package as the model takes it, without its imports.
// It calls file for each name in p.Files. It calls open at most once, when the
// model first needs the machine code, since most packages of a build are never read.
func (p Package) Unit(file func(name string) *source.File, open func() (*object.Archive, error)) *program.Unit {
	u := &program.Unit{
		Package:      p.Package,
		ID:           cmp.Or(p.ID, p.Path),
		Tags:         p.Tags,
		Directives:   p.Directives,
		Unjudged:     p.Unjudged,
		NotInlinable: p.NotInlinable,
		Archive:      sync.OnceValues(open),
	}
	for _, name := range p.Files {
		u.Source.Files = append(u.Source.Files, file(name))
	}
	return u
}

// Select returns the units that have the given names. It passes over a name that
// has none, such as that of package unsafe, which is imported but never compiled.
func Select(units map[string]*program.Unit, names []string) (found []*program.Unit) {
	for _, name := range names {
		if u := units[name]; u != nil {
			found = append(found, u)
		}
	}
	return found
}

// Facts returns the facts of a unit of b, and fetches the evidence that they need.
func Facts(b *program.Build, u *program.Unit) (pkg *facts.Package, err error) {
	err = b.Settle(func(p *program.Program) { pkg = p.Package(u).Facts() })
	return pkg, err
}

// Declares reports whether pkg declares the function name, such as "(*T).M",
// under any build constraint. If the source cannot be read, the answer is yes:
// the function then keeps its entries in a baseline, and they excuse no other function.
func Declares(catalog audit.Catalog, pkg policy.Package, name string) bool {
	decls, err := catalog.Decls(pkg, sym.LastName(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	return slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Name == name })
}

// DecodeAll reads a stream of JSON values, as "go list -json" prints them.
func DecodeAll[T any](data []byte) ([]T, error) {
	var values []T
	for dec := json.NewDecoder(bytes.NewReader(data)); dec.More(); {
		var v T
		if err := dec.Decode(&v); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		values = append(values, v)
	}
	return values, nil
}

// A CostGroup is the requests for inline costs that one compile can answer.
type CostGroup struct {
	Requests []program.CostRequest
	// Funcs holds the function of each request.
	Funcs []cost.Func
	// results points to the place of each request's answer.
	results []**cost.Breakdown
}

// GroupCosts groups the requests by the package that declares and compiles the
// function. The instances of generic functions that another package compiles
// are grouped under nil. The results are in the order of the requests, and each
// is nil until its group is filled.
func GroupCosts(requests []program.CostRequest) (groups map[*program.Unit]CostGroup, results []*cost.Breakdown) {
	groups = map[*program.Unit]CostGroup{}
	results = make([]*cost.Breakdown, len(requests))
	for i, r := range requests {
		key := r.Home
		if r.Home != r.Compiler {
			key = nil
		}
		g := groups[key]
		groups[key] = CostGroup{append(g.Requests, r), append(g.Funcs, r.Func), append(g.results, &results[i])}
	}
	return groups, results
}

// Fill records the breakdowns of g.Funcs.
func (g CostGroup) Fill(breakdowns []*cost.Breakdown) {
	for i, breakdown := range breakdowns {
		*g.results[i] = breakdown
	}
}
