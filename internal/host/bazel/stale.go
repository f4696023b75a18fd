package bazel

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
		for _, name := range slices.Concat(c.Files, c.LeftOut) {
			src, err := g.read(c, name)
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // An editor's lock file is a link to nothing.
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

// staleNames returns the findings about names in the policy that a target does not
// declare. It looks only at rules that name no other package, since it sees no other.
// A test leaves this to its library. A generated library is skipped too, since it is
// often only a part of another. neighbours are more files to look in.
func (g *graph) staleNames(gates judge.Gates, s *summary, neighbours []string) ([]finding.Finding, error) {
	c := s.Packages[0]
	if len(s.Packages) > 1 || c.Test || c.Std || !slices.ContainsFunc(c.Files, isSourceFile) {
		return nil, nil
	}
	var own judge.Gates
	for _, gate := range gates {
		p := *gate.Policy
		p.Rules = slices.DeleteFunc(slices.Clone(p.Rules), func(r *policy.Rule) bool {
			return slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool {
				return pattern.Wild() || !pattern.Relative && pattern.Text != c.Path || !pattern.Match(c.under(g.root), p.Dir)
			})
		})
		own = append(own, &judge.Gate{Policy: &p})
	}
	whole := *c
	whole.Files, whole.LeftOut = slices.Concat(c.Files, c.LeftOut, neighbours), nil
	result, err := own.Judge(&program.Build{Imported: []*program.Unit{g.newUnit(&whole)}}, &graph{root: g.root, compiles: []*compile{&whole}})
	if err != nil {
		return nil, err
	}
	return result.Findings, nil
}

// confirmStale drops the findings about names that another file in the folder
// declares: a test, or the rest of a library that embeds this one. A target does
// not know of those files, so they are found through the link that stands for one
// of its own. Bazel keeps no failure, so a name that is added there is seen at once.
func (g *graph) confirmStale(gates judge.Gates, s *summary, stale []finding.Finding) ([]finding.Finding, error) {
	if len(stale) == 0 {
		return nil, nil
	}
	files := s.Packages[0].Files
	written, err := filepath.EvalSymlinks(filepath.Join(g.root, files[slices.IndexFunc(files, isSourceFile)]))
	neighbours, listErr := fs.Glob(os.DirFS(filepath.Dir(written)), "*.go")
	if err := errors.Join(err, listErr); err != nil {
		return nil, err
	}
	for i, name := range neighbours {
		neighbours[i] = filepath.Join(filepath.Dir(written), name)
	}
	// The rules that the judge is given have no line numbers, so the first findings are kept.
	confirmed, err := g.staleNames(gates, s, neighbours)
	return slices.DeleteFunc(stale, func(f finding.Finding) bool {
		return !slices.ContainsFunc(confirmed, func(other finding.Finding) bool { return other.Message == f.Message })
	}), err
}
