package bazel

import (
	"bytes"
	"path"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// Packages implements audit.Catalog.
func (g *graph) Packages(policy.Pattern, string) (packages []policy.Package, err error) {
	for _, c := range g.compiles {
		packages = append(packages, c.under(g.root))
	}
	return packages, nil
}

// Decls implements audit.Catalog.
func (g *graph) Decls(pkg policy.Package, needle string) (decls []*source.Func, err error) {
	var files []*source.Parsed
	for _, c := range g.compiles {
		if c.Path != pkg.Path {
			continue
		}
		for _, name := range slices.Concat(c.Files, c.LeftOut, c.declarations) {
			src, err := g.read(c, name)
			if err != nil {
				return nil, err
			}
			if bytes.Contains(src, []byte(needle)) {
				files = append(files, source.Outline(name, src))
				decls = append(decls, files[len(files)-1].Funcs...)
			}
		}
	}
	source.ResolveAliases(files)
	return decls, nil
}

// declares implements the Declares of a gate. It assumes that a function of a package
// that it cannot see still exists, so that its entries in a baseline are kept.
func (g *graph) declares(fn baseline.Func) (declared, known bool) {
	if !slices.ContainsFunc(g.compiles, func(c *compile) bool { return c.Path == fn.Package }) {
		return true, true
	}
	return host.Declares(g, policy.Package{Path: fn.Package}, fn.Name), true
}

// addDeclarations tells each package of the Go files in its folder that are among the policy's.
//
// A rule may name a function that only a test declares, or a library that embeds this one.
// Those files are no inputs of this target's actions. To read them all the same would let
// Bazel keep a pass after the function is gone, so the user has to list them.
func (g *graph) addDeclarations(files PolicyFiles) {
	for _, name := range files.Policy {
		for _, c := range g.compiles {
			if path.Ext(name) == ".go" && path.Dir(WorkspacePath(name)) == c.Dir {
				c.declarations = append(c.declarations, name)
			}
		}
	}
}

// isInView reports whether all the packages that a pattern can match are in g.
func (g *graph) isInView(pattern policy.Pattern, root string) bool {
	return !pattern.Wild() && slices.ContainsFunc(g.compiles, func(c *compile) bool {
		// The first test leaves out "all", "std" and "work".
		return (pattern.Relative || pattern.Text == c.Path) && pattern.Match(c.under(g.root), root)
	})
}

// staleNames returns the findings about names in the policy that nothing declares, for a
// graph that is only a part of the workspace. It passes over a rule that also names other packages.
func (g *graph) staleNames(gates judge.Gates) ([]finding.Finding, error) {
	var inView judge.Gates
	for _, gate := range gates {
		p := *gate.Policy
		p.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r *policy.Rule) bool {
			return slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool { return !g.isInView(pattern, p.Dir) })
		})
		inView = append(inView, &judge.Gate{Policy: &p})
	}
	// A callee can be in any file of a package, compiled or not.
	b := new(program.Build)
	for _, c := range g.compiles {
		whole := *c
		whole.Files = slices.Concat(c.Files, c.LeftOut, c.declarations)
		b.Imported = append(b.Imported, g.newUnit(&whole))
	}
	result, err := inView.Judge(b, g)
	if err != nil {
		return nil, err
	}
	return result.Findings, nil
}

// addStale adds the findings of staleNames to a result.
func addStale(result *finding.Result, stale []finding.Finding) {
	for _, f := range stale {
		f.Hint += "; if it is in a test, or in a library that embeds this one, list that file in a filegroup with the policy"
		result.Findings = append(result.Findings, f)
		result.Summary.Unproven++
	}
}
