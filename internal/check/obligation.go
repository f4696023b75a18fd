package check

import (
	"bytes"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// An assertion is one term, asserted of one function or part of it.
type assertion struct {
	policy.Term
	check *Check
	// rule is a default one for a directive.
	rule *policy.Rule
	// named is false where a wildcard or the default selected the function.
	named bool
	// span is nil for the whole function.
	span source.Span
	// gcassert marks a directive of that tool, which keeps its meaning.
	gcassert bool
	// firstLine marks gcassert's scope.
	firstLine bool
	// closure is set where the term is about a function literal as a whole.
	closure *source.Node
	outcome *outcome
	// because says why it applies, where neither a rule nor a directive names the function.
	because []finding.Note
}

// An outcome is shared by the variants of a package, so that each assertion counts once.
type outcome struct{ judged, failed, skipped bool }

type outcomeKey struct {
	decl  source.Pos
	check string
	// rule or directive says where the assertion was made.
	rule      *policy.Rule
	directive source.Pos
}

func outcomeIn(outcomes map[outcomeKey]*outcome, key outcomeKey) *outcome {
	if outcomes[key] == nil {
		outcomes[key] = new(outcome)
	}
	return outcomes[key]
}

// A function is a declaration with all that is asserted of it.
type function struct {
	*source.Func
	assertions []*assertion
	allows     []*allow
}

// obligations are the functions of one package that rules or directives speak of.
type obligations struct {
	funcs  []*function
	byDecl map[*source.Func]*function
	// byName is keyed by the plain name, "T.M".
	byName map[string][]*function
	// contracts are the directives on the methods of interfaces, by "T.M".
	contracts map[string][]*contract
	// dormant are the checks of the rules that when switched off.
	dormant []string
}

func (o *obligations) function(d *source.Func) *function {
	if o.byDecl[d] == nil {
		f, name := &function{Func: d}, sym.PlainName(d.Name)
		o.funcs, o.byDecl[d], o.byName[name] = append(o.funcs, f), f, append(o.byName[name], f)
	}
	return o.byDecl[d]
}

var noObligations obligations

// obligationsOf applies the rules and directives to pkg's declarations.
func (j *judge) obligationsOf(pkg *program.Package) *obligations {
	if !j.isConcerned(pkg) {
		return &noObligations
	}
	if o := j.obligations[pkg]; o != nil {
		return o
	}
	o := &obligations{byDecl: map[*source.Func]*function{}, byName: map[string][]*function{}, contracts: map[string][]*contract{}}
	j.obligations[pkg] = o
	var rules []*policy.Rule
	for g, r := range j.gates.rules {
		if r.Covers(pkg.Package, g.Dir) {
			rules = append(rules, r)
		}
	}
	candidates := j.candidates(pkg, rules)
	for _, r := range rules {
		j.applyRule(pkg, r, candidates)
	}
	if pkg.Directives {
		directives, err := pkg.Source.Directives()
		j.prog.Fail(err)
		for _, d := range directives {
			j.applyDirective(pkg, d)
		}
	}
	return o
}

// functionOf returns what is asserted of a declaration. That may be nothing.
func (j *judge) functionOf(d *source.Func, home *program.Package) *function {
	if f := j.obligationsOf(home).byDecl[d]; f != nil {
		return f
	}
	return &function{Func: d}
}

// candidates returns at least the functions that the rules select. A few
// names spare it the parsing of the files that do not spell them.
func (j *judge) candidates(pkg *program.Package, rules []*policy.Rule) *declIndex {
	var globs []policy.Glob
	for _, r := range rules {
		globs = append(globs, selectors(r)...)
	}
	if len(globs) == 0 {
		return new(declIndex)
	}
	decls, err := pkg.Source.FuncsWith(func(src []byte) bool {
		return len(globs) > fewNames || slices.ContainsFunc(globs, func(g policy.Glob) bool { return bytes.Contains(src, []byte(needle(g))) })
	})
	j.prog.Fail(err)
	return newDeclIndex(decls)
}

func (j *judge) applyRule(pkg *program.Package, r *policy.Rule, candidates *declIndex) {
	o, active := j.obligations[pkg], true
	if r.When != nil {
		t := pkg.Toolchain()
		active = r.Applies(policy.Build{Go: t.Version, GOOS: t.GOOS, GOARCH: t.GOARCH, Features: t.Features, Tags: pkg.Tags})
	}
	if j.applied[r] = j.applied[r] || active; !active {
		j.noteSkip("when = \"" + r.When.String() + "\" is false for this build")
		for _, t := range r.Terms {
			o.dormant = append(o.dormant, t.Check)
		}
	}
	decls, named := j.selected(pkg, r, candidates)
	for _, d := range decls {
		f := o.function(d)
		for _, t := range r.Terms {
			result := outcomeIn(j.outcomes, outcomeKey{decl: d.Pos, check: t.Check, rule: r})
			if result.skipped = !active; active {
				f.assertions = append(f.assertions, &assertion{Term: t, check: Named(t.Check), rule: r, named: named[d], outcome: result})
			} else if r.DependsOnFlags() {
				j.uncounted(pkg.Path, d.Name, t.Check, finding.Violated, finding.Unproven)
			}
		}
	}
}

// selected returns the functions of pkg that r selects, and which of them by their exact name.
func (j *judge) selected(pkg *program.Package, r *policy.Rule, index *declIndex) (decls []*source.Func, named map[*source.Func]bool) {
	named = map[*source.Func]bool{}
	for i, g := range selectors(r) {
		for _, d := range index.candidates(g) {
			if !selects(r, g, d, pkg.Path, pkg.LinkPath) {
				continue
			}
			if keepsAlive(g, d) {
				j.matched[selector{r, i}] = true
			}
			if !excludes(r, d) {
				if _, seen := named[d]; !seen {
					decls = append(decls, d)
				}
				named[d] = named[d] || g.Exact()
			}
		}
	}
	return decls, named
}

// A selector is one of a rule's selectors, by index.
type selector struct {
	rule  *policy.Rule
	index int
}

// selectors returns r.Funcs, or the glob that stands for its default.
func selectors(r *policy.Rule) []policy.Glob {
	if len(r.Funcs) > 0 {
		return r.Funcs
	}
	all, _ := policy.NewGlob("*", r.Line)
	return []policy.Glob{all}
}

// Selects reports whether g names the function d.
func Selects(g policy.Glob, d *source.Func) bool {
	return g.Match(sym.PlainName(d.Name)) || d.Alias != "" && g.Match(sym.PlainName(d.Alias))
}

// selects reports whether the selector g takes d. An exact name takes an
// excluded function too, so that it is not stale.
func selects(r *policy.Rule, g policy.Glob, d *source.Func, paths ...string) bool {
	// A profile knows the literals at package level only by number, as closures of init.
	if r.Hot != nil && !isHot(r.Hot, sym.PlainName(d.Name), paths...) && (!d.Literal || !isHot(r.Hot, "init", paths...)) {
		return false
	}
	return Selects(g, d) && (len(r.Funcs) > 0 || !d.Test) && (g.Exact() || !excludes(r, d))
}

func excludes(r *policy.Rule, d *source.Func) bool {
	return slices.ContainsFunc(r.Exclude, func(g policy.Glob) bool { return Selects(g, d) })
}

func (j *judge) applyDirective(pkg *program.Package, d source.Directive) {
	o := j.obligations[pkg]
	parsed, err := parseDirective(d)
	if err != nil {
		j.prog.Fail(textfile.Errorf(j.locate(d.Pos).File, d.Line, "%v", err))
		return
	}
	for _, t := range parsed.terms {
		if d.Target == source.TargetMethod {
			a := &assertion{Term: t, check: Named(t.Check), rule: j.directiveRule, named: true, outcome: outcomeIn(j.outcomes, outcomeKey{check: t.Check, directive: d.Pos})}
			o.contracts[d.Method] = append(o.contracts[d.Method], &contract{a, pkg, d.Pos, d.Method})
			continue
		}
		f, c := o.function(d.Func), Named(t.Check)
		for i := range t.Globs {
			t.Globs[i].Line = d.Line
		}
		key, span := outcomeKey{decl: f.Pos, check: t.Check, directive: d.Pos}, d.Span
		if d.Target == source.TargetFunc && (!d.Gcassert || t.Check == inline) {
			span = nil
		}
		if parsed.allow {
			f.allows = append(f.allows, &allow{c, d.Pos, span, outcomeIn(j.allows, key)})
			continue
		}
		a := &assertion{Term: t, check: c, rule: j.directiveRule, named: true, span: span, gcassert: d.Gcassert, firstLine: d.Gcassert && span != nil, outcome: outcomeIn(j.outcomes, key)}
		if c.onClosures {
			a.closure = d.Closure
		}
		f.assertions = append(f.assertions, a)
	}
}
