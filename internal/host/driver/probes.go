package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/source"
)

// This file builds the tests that have directives, in a run that builds no other tests.
//
// The go command's -test is for all the packages that it is given. So once the first
// go list has named the test files, a second one is given only the packages that have a
// directive in one. What that adds to the build is marked ProbesOnly. A module without
// such directives has no second go list.

// A probeBuild is how the go command is asked for the tests that have directives.
type probeBuild struct {
	patterns, flags []string
}

// addProbes compiles the tests of the named packages that have a directive in a test file.
// It takes the ordinary build, as the go command has listed it and as packages, and returns the whole.
func (s *Session) addProbes(ctx context.Context, all []*listed, packages []*Package) ([]*Package, error) {
	var named, probed []*Package
	for _, p := range packages {
		if p.Named && p.ID == p.Path {
			named = append(named, p)
			if s.hasProbes(p) {
				probed = append(probed, p)
			}
		}
	}
	if probed == nil {
		return packages, nil
	}
	s.probes = s.newProbeBuild(named, probed)
	s.showGoOutput()
	s.opts.Progress("compiling the tests that have directives")
	tests, err := s.runList(ctx, slices.Concat(s.probes.flags, []string{"-a=false", "-test"}), s.probes.patterns)
	if errors.Is(err, ErrBuild) {
		return nil, fmt.Errorf("%w: a test with directives does not compile; -test=false leaves it out", err)
	} else if err != nil {
		return nil, err
	}
	ordinary := map[string]bool{}
	for _, l := range all {
		ordinary[l.ImportPath] = true
	}
	for _, l := range tests {
		if !ordinary[l.ImportPath] {
			// Which packages the user has named is known from the first list.
			l.DepOnly = true
			all = append(all, l)
		}
	}
	packages = s.newPackages(all)
	for _, p := range packages {
		p.ProbesOnly = !ordinary[p.ID]
		p.probed = slices.ContainsFunc(probed, func(other *Package) bool { return other.ID == p.ID })
	}
	return packages, nil
}

// hasProbes reports whether a test file of p has a directive that is judged without -test.
func (s *Session) hasProbes(p *Package) bool {
	directives, err := s.testDirectives(p)
	// A file that cannot be read or parsed may have one. The go command will say what is wrong with it.
	return err != nil || slices.ContainsFunc(directives, judge.CountsInTests)
}

// testDirectives returns the directives in the test files of p. It parses only the files that may have one.
func (s *Session) testDirectives(p *Package) ([]source.Directive, error) {
	var tests source.Package
	for _, name := range p.listed.paths(p.listed.TestGoFiles, p.listed.XTestGoFiles) {
		mentions, err := s.sources.mentionsDirective(name)
		if err != nil {
			return nil, err
		}
		if mentions {
			tests.Files = append(tests.Files, s.sources.file(name))
		}
	}
	return tests.Directives()
}

// countGcasserts counts gcassert's directives in the test files of p. Only -test judges those.
func (s *Session) countGcasserts(p *Package) (int, error) {
	directives, err := s.testDirectives(p)
	return len(slices.DeleteFunc(directives, func(d source.Directive) bool { return !d.Gcassert })), err
}

// newProbeBuild returns the arguments under which the go command builds the tests of
// probed just as it would if it were given all the named packages.
func (s *Session) newProbeBuild(named, probed []*Package) (b probeBuild) {
	// This also covers a package that was given as a list of files, which has no other name.
	if len(probed) == len(named) {
		return probeBuild{patterns: s.opts.Patterns}
	}
	for _, p := range probed {
		b.patterns = append(b.patterns, p.Path)
	}
	// The imports of a command with a PGO profile get IDs of their own, such as "fmt [cmd]", only
	// if more than one package is named. Package unsafe keeps it so, and has nothing to compile.
	b.patterns = append(b.patterns, "unsafe")
	// A -gcflags without a pattern is for the named packages, and would miss those that are now mere imports.
	if s.hasGcflagsWithoutPattern() {
		for _, p := range named {
			if !slices.Contains(probed, p) {
				b.flags = append(b.flags, s.addGcflags(p, ""))
			}
		}
	}
	return b
}

// byListing splits packages into those of the ordinary build and those that only the
// tests with directives need. The go command cannot be asked for both at once. No group is empty.
func byListing(packages []*Package) (groups [][]*Package) {
	for _, probesOnly := range []bool{false, true} {
		group := slices.DeleteFunc(slices.Clone(packages), func(p *Package) bool { return p.ProbesOnly != probesOnly })
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}
