package rules

import (
	"bytes"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// A Package has the functions of one compile that rules or directives speak of.
type Package struct {
	// Concerned says that a rule covers the package, or that it may have directives.
	Concerned bool
	Funcs     []*Func
	// Contracts are by method, as in "T.M".
	Contracts map[string][]*Contract

	byDecl map[*source.Func]*Func
	byName map[string][]*Func
	// switchedOff names the checks of the rules whose when is false.
	switchedOff []string
	// probes is nil unless the package is ProbesOnly.
	probes map[*source.Func]bool
}

// unconcerned serves for every package that no rule or directive speaks of.
var unconcerned = new(Package)

// Named returns the functions that are declared as name, with either receiver.
func (p *Package) Named(name string) []*Func { return p.byName[sym.PlainName(name)] }

// add returns the Func of a declaration, and makes it if need be.
func (p *Package) add(d *source.Func) *Func {
	if p.byDecl[d] == nil {
		f, name := &Func{Decl: d}, sym.PlainName(d.Name)
		p.Funcs = append(p.Funcs, f)
		p.byDecl[d] = f
		p.byName[name] = append(p.byName[name], f)
	}
	return p.byDecl[d]
}

// Of applies the rules and directives to the declarations of pkg, which may be nil.
func (s *Set) Of(pkg *program.Package) *Package {
	if pkg == nil {
		return unconcerned
	}
	if s.packages[pkg] == nil {
		s.packages[pkg] = s.read(pkg)
	}
	return s.packages[pkg]
}

// Concerns reports, without reading source, whether rules or directives may speak of pkg.
func (s *Set) Concerns(pkg *program.Package) bool {
	if p := s.packages[pkg]; p != nil {
		return p.Concerned
	}
	if pkg.Directives || slices.ContainsFunc(s.policies, func(p *policy.Policy) bool { return p.Covers(pkg.Package) }) {
		return true
	}
	s.packages[pkg] = unconcerned
	return false
}

// FuncOf returns what is asserted of a declaration in the package home. That may be nothing.
func (s *Set) FuncOf(d *source.Func, home *program.Package) *Func {
	if f := s.Of(home).byDecl[d]; f != nil {
		return f
	}
	return &Func{Decl: d}
}

// read is Of, without the cache. A source file or directive that cannot be read fails the program.
func (s *Set) read(pkg *program.Package) *Package {
	if !s.Concerns(pkg) {
		return unconcerned
	}
	p := &Package{Concerned: true, Contracts: map[string][]*Contract{}, byDecl: map[*source.Func]*Func{}, byName: map[string][]*Func{}}
	var covering []*policy.Rule
	for file, r := range s.Rules {
		if r.Covers(pkg.Package, file.Dir) {
			covering = append(covering, r)
		}
	}
	var directives []source.Directive
	if pkg.Directives {
		var err error
		directives, err = pkg.Source.Directives()
		s.prog.Fail(err)
	}
	if pkg.ProbesOnly {
		directives = slices.DeleteFunc(directives, func(d source.Directive) bool { return d.Gcassert })
		p.probes = s.probesOf(directives)
	}
	candidates := s.candidates(pkg, covering)
	for _, r := range covering {
		s.applyRule(p, pkg, r, candidates)
	}
	for _, d := range directives {
		s.applyDirective(p, pkg, d)
	}
	if pkg.ProbesOnly {
		p.dropOutsideTests()
	}
	return p
}

// candidates returns at least the functions of pkg that the rules select. If they name only
// a few, it parses only the files that spell one of those names.
func (s *Set) candidates(pkg *program.Package, rules []*policy.Rule) *Index {
	var words [][]byte
	for _, r := range rules {
		for _, g := range Selectors(r) {
			words = append(words, []byte(Keyword(g)))
		}
	}
	if words == nil {
		return nil
	}
	decls, err := pkg.Source.FuncsWith(func(src []byte) bool {
		return len(words) > FewNames || slices.ContainsFunc(words, func(word []byte) bool { return bytes.Contains(src, word) })
	})
	s.prog.Fail(err)
	return NewIndex(decls)
}

// applyRule adds to p an assertion for each term of r, on each function that r selects.
// If the when of r is false, they are counted as skipped instead.
func (s *Set) applyRule(p *Package, pkg *program.Package, r *policy.Rule, candidates *Index) {
	active := r.When == nil || r.Applies(BuildOf(pkg))
	if active {
		s.applied[r] = true
	} else {
		s.Skips = append(s.Skips, `when = "`+r.When.String()+`" is false for this build`)
		for _, t := range r.Terms {
			p.switchedOff = append(p.switchedOff, t.Check)
		}
	}
	decls, named := s.selected(pkg, r, candidates, p.probes)
	for _, d := range decls {
		f := p.add(d)
		for _, t := range r.Terms {
			if d.Initialiser && s.specs.Named(t.Check).NeedsDeclaration {
				continue
			}
			outcome := s.outcome(origin{decl: d.Pos, check: t.Check, rule: r})
			outcome.Skipped = !active
			if active {
				f.Assertions = append(f.Assertions, &Assertion{Term: t, Rule: r, Named: named[d], Outcome: outcome})
			} else if r.DependsOnFlags() {
				s.SwitchedOff = append(s.SwitchedOff, FuncCheck{pkg.Path, d.Name, t.Check})
			}
		}
	}
}

// BuildOf returns the facts of pkg's compile that a when can test.
func BuildOf(pkg *program.Package) policy.Build {
	t := pkg.Toolchain()
	return policy.Build{Go: t.Version, GOOS: t.GOOS, GOARCH: t.GOARCH, Features: t.Features, Tags: pkg.Tags}
}

// selected returns the functions of pkg that r selects, and which of them it selects by their exact name.
func (s *Set) selected(pkg *program.Package, r *policy.Rule, candidates *Index, probes map[*source.Func]bool) (decls []*source.Func, named map[*source.Func]bool) {
	named = map[*source.Func]bool{}
	for i, g := range Selectors(r) {
		list := candidates.Candidates(g)
		if s.SelectsInitialiser(r, g) && pkg.Initialiser() != nil {
			list = append(slices.Clip(list), pkg.Initialiser())
		}
		for _, d := range list {
			if !Takes(r, g, d, pkg.Path, pkg.LinkPath) || pkg.ProbesOnly && s.passesOver(pkg, r, g, d, probes) {
				continue
			}
			if KeepsAlive(g, d) {
				s.matched[selector{r, i}] = true
			}
			if Excludes(r, d) {
				continue
			}
			if _, seen := named[d]; !seen {
				decls = append(decls, d)
			}
			named[d] = named[d] || g.Exact()
		}
	}
	return decls, named
}

// SelectsInitialiser reports whether g, a selector of r, stands for the initialisers of a
// package's variables too. Only the name "init" does, and no wildcard.
func (s *Set) SelectsInitialiser(r *policy.Rule, g policy.Glob) bool {
	return g.String() == sym.Init && slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return !s.specs.Named(t.Check).NeedsDeclaration })
}

// applyDirective adds to p the contracts, allows or assertions of one directive.
func (s *Set) applyDirective(p *Package, pkg *program.Package, d source.Directive) {
	parsed, err := s.specs.ParseDirective(d)
	if err != nil {
		s.prog.Fail(textfile.Errorf(s.Locate(d.Pos).File, d.Line, "%v", err))
		return
	}
	if d.Target == source.TargetVariable && parsed.Allow {
		d.Func = pkg.Initialiser()
		if d.Func == nil {
			return // The package has only test files.
		}
	}
	for _, t := range parsed.Terms {
		a := &Assertion{Term: t, Rule: directiveRule, Named: true, Span: d.Span, Gcassert: d.Gcassert}
		key := origin{check: t.Check, directive: d.Pos}
		if d.Target == source.TargetMethod {
			a.Span = nil
			a.Outcome = s.outcome(key)
			p.Contracts[d.Method] = append(p.Contracts[d.Method], &Contract{a, pkg, d.Pos, d.Method})
			continue
		}
		// In a doc comment, gcassert applies only inline to the whole function.
		if d.Target == source.TargetFunc && (!d.Gcassert || t.Check == inline) {
			a.Span = nil
		}
		f, spec := p.add(d.Func), s.specs.Named(t.Check)
		key.decl = f.Decl.Pos
		if parsed.Allow {
			f.Allows = append(f.Allows, &Allow{Check: t.Check, Span: a.Span, origin: key})
			continue
		}
		if f.defersToRule(a) {
			continue
		}
		if spec.OnClosures {
			a.Closure = d.Closure
		}
		a.Outcome = s.outcome(key)
		f.Assertions = append(f.Assertions, a)
	}
}

// ReachesImporters reports whether those who import pkg have to know the rule r, which
// covers it. They do if r says inline, which binds callers, or selects a generic function,
// which importers compile. Those of a dependency always do, since a rule on it changes how
// a call into it is reported.
func (s *Set) ReachesImporters(pkg *program.Package, r *policy.Rule) bool {
	if !pkg.Main || slices.ContainsFunc(r.Terms, func(t policy.Term) bool { return t.Check == inline }) {
		return true
	}
	decls, _ := s.selected(pkg, r, s.candidates(pkg, []*policy.Rule{r}), nil)
	return slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Generic })
}
