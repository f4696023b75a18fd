package bazel

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A catalog is the check.Catalog of some compiles.
type catalog struct {
	*graph
	compiles []*compile
}

func (c catalog) Packages(policy.Pattern, string) (packages []policy.Package, err error) {
	for _, compiled := range c.compiles {
		packages = append(packages, compiled.under(c.root))
	}
	return packages, nil
}

func (c catalog) Decls(pkg policy.Package, needle string) (decls []*source.Func, err error) {
	var files []*source.Parsed
	for _, compiled := range c.compiles {
		if compiled.Path != pkg.Path {
			continue
		}
		for _, name := range slices.Concat(compiled.Files, compiled.LeftOut) {
			// A file that cannot be read declares nothing that could be compiled.
			if src, _ := c.read(compiled, name); bytes.Contains(src, []byte(needle)) {
				files = append(files, source.Outline(name, src))
				decls = append(decls, files[len(files)-1].Funcs...)
			}
		}
	}
	source.ResolveAliases(files)
	return decls, nil
}

// declares takes a function of a package that is out of view to be there still, so
// that its entries in a baseline are kept, and excuse no other function.
func (c catalog) declares(fn baseline.Func) (declared, known bool) {
	if !slices.ContainsFunc(c.compiles, func(compiled *compile) bool { return compiled.Path == fn.Package }) {
		return true, true
	}
	decls, _ := c.Decls(policy.Package{Path: fn.Package}, sym.LastName(fn.Name))
	return slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Name == fn.Name }), true
}

// staleNames audits the rules that name no package but a target's own. A test leaves
// that to its library. So does a generated library, which is often a part of another.
func (g *graph) staleNames(gates check.Gates, s *summary, neighbours []string) ([]finding.Finding, error) {
	c := s.Packages[0]
	if len(s.Packages) > 1 || c.Test || c.Std || !slices.ContainsFunc(c.Files, isWritten) {
		return nil, nil
	}
	var own check.Gates
	for _, gate := range gates {
		p := *gate.Policy
		p.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r *policy.Rule) bool {
			return slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool {
				return pattern.Wild() || !pattern.Relative && pattern.Text != c.Path || !pattern.Match(c.under(g.root), p.Dir)
			})
		})
		own = append(own, &check.Gate{Policy: &p})
	}
	whole := *c
	whole.Files, whole.LeftOut = slices.Concat(c.Files, c.LeftOut, neighbours), nil
	result, err := own.Judge(&program.Build{Imported: []*program.Unit{g.newUnit(&whole)}}, catalog{g, []*compile{&whole}})
	if err != nil || len(result.Findings) == 0 {
		return nil, err
	}
	return result.Findings, nil
}

// confirmStale drops the findings about names that another file in the folder
// declares: a test, or the rest of a library that embeds this one. A target does
// not know of those files, so they are found through the link that stands for one
// of its own. Bazel keeps no failure, so a name that is added there is seen at once.
func (g *graph) confirmStale(gates check.Gates, s *summary, stale []finding.Finding) ([]finding.Finding, error) {
	if len(stale) == 0 {
		return nil, nil
	}
	files := s.Packages[0].Files
	written, err := filepath.EvalSymlinks(filepath.Join(g.root, files[slices.IndexFunc(files, isWritten)]))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Dir(written))
	if err != nil {
		return nil, err
	}
	var neighbours []string
	for _, e := range entries {
		if path.Ext(e.Name()) == ".go" {
			neighbours = append(neighbours, filepath.Join(filepath.Dir(written), e.Name()))
		}
	}
	// These have no lines.
	confirmed, err := g.staleNames(gates, s, neighbours)
	return slices.DeleteFunc(stale, func(f finding.Finding) bool {
		return !slices.ContainsFunc(confirmed, func(other finding.Finding) bool { return other.Message == f.Message })
	}), err
}
