package driver

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
	"github.com/gcgate/gcgate/toolexec"
)

// A plan says, by pattern for -gcflags, which packages are captured.
type plan map[string]planned

type planned struct {
	Depth     facts.Depth
	UserFlags string
	// SpareDir is set where the capture is deeper than is needed now. It is kept
	// until that folder changes, since dropping it would recompile the importers.
	SpareDir string `json:",omitempty"`
}

// needs returns what the policy and the source ask to be captured.
func (s *Session) needs(packages []*Package) plan {
	need := plan{}
	var below func(*Package)
	seen := map[*Package]bool{}
	below = func(p *Package) {
		for _, dep := range p.imports {
			if !seen[dep] && dep.Path != "runtime" { // The runtime is known by table.
				seen[dep] = true
				s.require(need, dep, facts.DepthCode)
				below(dep)
			}
		}
	}
	for _, p := range packages {
		if p.Directives || s.Policy.Covers(p.Unit) || p.Named && s.opts.CaptureNamed {
			s.require(need, p, facts.DepthFull)
		}
		if p.scan.noalloc || s.Policy.FollowsCalls(p.Unit) {
			below(p)
		}
	}
	return need
}

func (s *Session) require(need plan, p *Package, depth facts.Depth) {
	if p.compiled() && need[p.pattern].Depth < depth {
		need[p.pattern] = planned{Depth: depth, UserFlags: s.gcflagsFor(p)}
	}
}

// screen adds the packages whose plain object files do not settle the demands of their imports.
func (s *Session) screen(need plan, packages []*Package, demands *policy.Demands) error {
	exposed, demanding := map[*Package]bool{}, map[string]bool{}
	for _, path := range demands.Packages {
		demanding[path] = true
	}
	picked := make([]bool, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// go list puts a package after its imports.
	for i, p := range packages {
		exposed[p] = slices.ContainsFunc(p.imports, func(dep *Package) bool {
			return exposed[dep] || demanding[dep.LinkPath]
		})
		if exposed[p] && p.listed.Export != "" && need[p.pattern].Depth < facts.DepthFull {
			group.Go(func() (err error) {
				picked[i], err = toolexec.NeedsCapture(p.listed.Export, p.Unit, demands)
				return err
			})
		}
	}
	err := group.Wait()
	for i, p := range packages {
		if picked[i] {
			s.require(need, p, facts.DepthFull)
		}
	}
	return err
}

// extend makes p meet need, and reports whether the build must be run again.
func (s *Session) extend(p, need plan, packages []*Package) (changed bool) {
	for _, pkg := range packages {
		old, next := p[pkg.pattern], need[pkg.pattern]
		if next.Depth < old.Depth {
			next = planned{old.Depth, s.gcflagsFor(pkg), pkg.Dir}
		}
		if next.Depth != facts.DepthNone {
			p[pkg.pattern] = next
			changed = changed || next.Depth != old.Depth || next.UserFlags != old.UserFlags
		}
	}
	return changed
}

// within returns the part of p that is about packages.
func (p plan) within(packages []*Package) plan {
	part := plan{}
	for _, pkg := range packages {
		if entry, ok := p[pkg.pattern]; ok {
			part[pkg.pattern] = entry
		}
	}
	return part
}
