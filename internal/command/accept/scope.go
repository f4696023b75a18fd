// Package accept decides which entries of a baseline a run may rewrite.
package accept

import (
	"context"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Scope knows which entries one run has the evidence to lower or remove.
type Scope struct {
	// Target is zero if nothing was compiled, and then no entry is covered.
	Target    baseline.Target
	workspace *workspace.Workspace
	catalog   check.Catalog
	gates     check.Gates
	// packages are those of the run by import path, each with its test variants.
	packages map[string][]*program.Package
	result   *check.Result
	// test says that the run has -test.
	test bool
	// notInlined are the functions, as "path.Name", whose callers' counts are low for a bad reason.
	notInlined map[string]bool
}

// NewScope returns the scope of a build whose verdict is result.
func NewScope(ctx context.Context, session *driver.Session, built *driver.Build, result *check.Result, test bool) (*Scope, error) {
	s := &Scope{workspace: session.Workspace, catalog: session.Catalog(ctx), gates: session.Gates, result: result, test: test, notInlined: map[string]bool{}}
	return s, built.Settle(func(prog *program.Program) {
		s.packages = map[string][]*program.Package{}
		for _, p := range built.Packages {
			// A dependency is seldom named, so its entries are kept up by whoever imports it.
			if pkg := prog.Package(p.Unit); pkg != nil && (p.Named || !p.Main && session.Gates.Covers(p.Package)) {
				s.packages[p.Path], s.Target = append(s.packages[p.Path], pkg), baseline.TargetOf(pkg.Toolchain())
			}
		}
	})
}

// SpareCallers keeps the entries of the callers of a function that fails to
// inline. Its sites have left them, and come back with the fix.
func (s *Scope) SpareCallers(findings []check.Finding) {
	for _, f := range findings {
		if f.Level == policy.Error && (f.Check == "inline" || f.Check == "inlinable") {
			s.notInlined[f.Package+"."+f.Func] = true
		}
	}
}

func (s *Scope) callsNotInlined(variants []*program.Package, name string) bool {
	for _, p := range variants {
		for _, d := range p.DeclsNamed(name) {
			for _, fn := range p.FuncsOf(p, d) {
				for site := range fn.Sites {
					linkPath, callee := sym.Split(site.Callee)
					if home := p.Lookup(linkPath); home != nil && s.notInlined[home.Path+"."+callee] {
						return true
					}
				}
			}
		}
	}
	return false
}

// Covers reports whether the run's count replaces the entry.
func (s *Scope) Covers(key baseline.Key) bool {
	if key.Target != s.Target || !s.result.Counted(key) {
		return false
	}
	if variants := s.packages[key.Package]; len(variants) > 0 {
		return (s.test || !key.Test) && !s.leftOut(variants, key.Func) && !s.callsNotInlined(variants, key.Func)
	}
	return s.workspace.Gone(strings.TrimSuffix(key.Package, "_test")) && s.workspace.Locate(key.Package) == nil
}

// leftOut reports whether the function name still exists, in a file that only -test or other tags would compile.
func (s *Scope) leftOut(variants []*program.Package, name string) bool {
	if slices.ContainsFunc(variants, func(p *program.Package) bool { return len(p.DeclsNamed(name)) > 0 }) {
		return false
	}
	judged := slices.ContainsFunc(variants, func(p *program.Package) bool { return s.gates.Concerns(p.Unit) })
	decls, err := s.catalog.Decls(variants[0].Package, name[strings.LastIndexByte(name, '.')+1:])
	return err != nil || slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Name == name && (judged || d.Test) })
}
