// Package baseline decides which entries of a baseline a run may rewrite.
package baseline

import (
	"context"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A Scope knows which entries one run has the evidence to lower or remove.
type Scope struct {
	// Target is zero if nothing was captured, and then no entry is covered.
	Target    policy.Target
	workspace *workspace.Workspace
	catalog   policy.Catalog
	// packages are those of the run by import path, each with its test variants.
	packages map[string][]*driver.Package
	result   *policy.Result
	// test says that the run has -test.
	test bool
	// notInlined are the functions, as "path.Name", whose callers' counts are low for a bad reason.
	notInlined map[string]bool
}

// NewScope returns the scope of a build whose verdict is result.
func NewScope(ctx context.Context, session *driver.Session, built *driver.Build, result *policy.Result, test bool) *Scope {
	s := &Scope{
		workspace: session.Workspace, catalog: session.Workspace.Catalog(ctx, session.Policy, "go", nil),
		packages: map[string][]*driver.Package{}, result: result, test: test, notInlined: map[string]bool{},
	}
	for _, p := range built.Packages {
		// A dependency is seldom named, so its entries are kept up by whoever imports it.
		if p.Named || !p.Main && session.Policy.Covers(p.Unit) {
			s.packages[p.Path] = append(s.packages[p.Path], p)
		}
		if p.Depth == facts.DepthFull {
			s.Target = policy.TargetOf(fullFacts(p))
		}
	}
	return s
}

// SpareCallers keeps the entries of the callers of a function that fails to
// inline. Its sites have left them, and come back with the fix.
func (s *Scope) SpareCallers(findings []policy.Finding) {
	for _, f := range findings {
		if f.Level == policy.Error && (f.Check == "inline" || f.Check == "inlinable") {
			s.notInlined[f.Package+"."+f.Func] = true
		}
	}
}

func (s *Scope) callsNotInlined(variants []*driver.Package, name string) bool {
	for _, p := range variants {
		for _, fn := range fullFacts(p).Funcs {
			if fn.Name != name {
				continue
			}
			for code := range fn.Code() {
				for _, call := range code.Calls {
					path, callee := sym.Split(call.Callee)
					if path == p.LinkPath {
						path = p.Path
					}
					if s.notInlined[path+"."+callee] {
						return true
					}
				}
			}
		}
	}
	return false
}

// fullFacts returns p's facts, or empty ones if it was not captured in full.
func fullFacts(p *driver.Package) *facts.Package {
	if p.Depth == facts.DepthFull {
		// The driver has loaded these, and has reported any error.
		if pkg, err := p.Load(); err == nil {
			return pkg
		}
	}
	return new(facts.Package)
}

// Covers reports whether the run's count replaces the entry.
func (s *Scope) Covers(key policy.DebtKey) bool {
	if key.Target != s.Target || !s.result.Counted(key) {
		return false
	}
	if variants := s.packages[key.Package]; len(variants) > 0 {
		return (s.test || !key.Test) && !s.leftOut(variants, key.Func) && !s.callsNotInlined(variants, key.Func)
	}
	return s.workspace.Gone(strings.TrimSuffix(key.Package, "_test")) && s.workspace.Locate(key.Package) == nil
}

// leftOut reports whether the function name still exists, in a file that only -test or other tags would compile.
func (s *Scope) leftOut(variants []*driver.Package, name string) bool {
	captured := false
	for _, p := range variants {
		if slices.ContainsFunc(fullFacts(p).Decls, func(d *facts.Decl) bool { return d.Name == name }) {
			return false
		}
		captured = captured || p.Depth == facts.DepthFull
	}
	decls, err := s.catalog.Decls(variants[0].Unit, name[strings.LastIndexByte(name, '.')+1:])
	return err != nil || slices.ContainsFunc(decls, func(d *facts.Decl) bool { return d.Name == name && (captured || d.Test) })
}
