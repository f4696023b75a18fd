package policy

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// An assertion is one term, asserted of one function or part of it.
type assertion struct {
	Term
	// rule is a default one for a directive.
	rule *Rule
	// named is false where a wildcard or the default selected the function.
	named bool
	// span is nil for the whole function.
	span facts.Span
	// firstLine marks gcassert's scope.
	firstLine bool
	// closure is set where the term is about a function literal as a whole.
	closure facts.Pos
	outcome *outcome
}

// An outcome is shared by the variants of a package, so that each assertion counts once.
type outcome struct{ judged, failed, skipped bool }

type outcomeKey struct {
	path  string
	decl  facts.Pos
	check *Check
	// rule or directive says where the assertion was made.
	rule      *Rule
	directive facts.Pos
}

// A function is a declaration with all that is asserted of it.
type function struct {
	*facts.Decl
	home       *unit
	assertions []*assertion
	allows     []*allow
	// code is its facts where it is compiled, unless it is generic.
	code *facts.Func
}

// mustInline returns the assertions that reach to the function's callers.
func (f *function) mustInline() (list []*assertion) {
	for _, a := range f.assertions {
		if a.Check.Name == inline && a.span == nil {
			list = append(list, a)
		}
	}
	return list
}

// obligations are the functions of one package.
type obligations struct {
	funcs []*function
	// byName is keyed by the plain name, "T.M".
	byName map[string][]*function
	// dormant are the checks of the rules that when switched off.
	dormant []*Check
}

// obligationsOf applies the rules and directives to u's declarations.
func (j *judge) obligationsOf(u *unit) *obligations {
	if u.obligations != nil {
		return u.obligations
	}
	o := &obligations{byName: map[string][]*function{}}
	u.obligations = o
	pkg := j.load(u)
	if pkg == nil {
		return o
	}
	for _, d := range pkg.Decls {
		f := &function{Decl: d, home: u}
		name := sym.PlainName(d.Name)
		o.funcs, o.byName[name] = append(o.funcs, f), append(o.byName[name], f)
		if alias := sym.PlainName(d.Alias); alias != "" {
			o.byName[alias] = append(o.byName[alias], f)
		}
	}
	for _, fn := range pkg.Funcs {
		if 0 <= fn.Decl && fn.Decl < len(o.funcs) {
			o.funcs[fn.Decl].code = fn
		}
	}
	covers := j.policy.covering(u.Unit)
	for _, r := range j.policy.Rules {
		if covers(r) {
			j.applyRule(u, r)
		}
	}
	if u.Directives {
		for _, d := range pkg.Directives {
			j.applyDirective(u, d)
		}
	}
	return o
}

func (j *judge) outcomeOf(key outcomeKey) *outcome {
	if j.outcomes[key] == nil {
		j.outcomes[key] = new(outcome)
	}
	return j.outcomes[key]
}

func (j *judge) applyRule(u *unit, r *Rule) {
	active := r.applies(u.facts, j.build.Tags)
	if !active {
		j.noteSkip("when = \"" + r.When.String() + "\" is false for this build")
		for _, t := range r.Terms {
			u.obligations.dormant = append(u.obligations.dormant, t.Check)
		}
	}
	for f, named := range j.selected(u, r) {
		for _, t := range r.Terms {
			o := j.outcomeOf(outcomeKey{path: u.Path, decl: f.Pos, check: t.Check, rule: r})
			if o.skipped = !active; active {
				f.assertions = append(f.assertions, &assertion{Term: t, rule: r, named: named, outcome: o})
			} else if r.dependsOnFlags() {
				j.uncounted(u.Path, f.Name, t.Check, Violated, Unproven)
			}
		}
	}
}

// selected returns the functions of u that r selects, and whether by their exact name.
func (j *judge) selected(u *unit, r *Rule) map[*function]bool {
	selected := map[*function]bool{}
	for i, g := range r.selectors() {
		candidates := u.obligations.funcs
		if g.exact() {
			candidates = u.obligations.byName[g.plain]
		}
		for _, f := range candidates {
			if r.selects(g, f.Decl, u.Path, u.LinkPath) {
				j.matched[selector{r, i}] = true
				if !r.excludes(f.Decl) {
					selected[f] = selected[f] || g.exact()
				}
			}
		}
	}
	return selected
}

// A selector is one of a rule's selectors, by index.
type selector struct {
	rule  *Rule
	index int
}

// selectors returns r.Funcs, or the glob that stands for its default.
func (r *Rule) selectors() []Glob {
	if len(r.Funcs) > 0 {
		return r.Funcs
	}
	return []Glob{{Line: r.Line, plain: "*"}}
}

// selects reports whether d keeps the selector g from being stale. Where funcs
// is given, an excluded function still does.
func (r *Rule) selects(g Glob, d *facts.Decl, paths ...string) bool {
	// A profile knows the literals at package level only by number, as closures of init.
	if r.Hot != nil && !r.Hot.has(sym.PlainName(d.Name), paths...) && (!d.Literal || !r.Hot.has("init", paths...)) {
		return false
	}
	return g.Selects(d) && (len(r.Funcs) > 0 || !d.Test && !r.excludes(d))
}

func (r *Rule) excludes(d *facts.Decl) bool {
	return slices.ContainsFunc(r.Exclude, func(g Glob) bool { return g.Selects(d) })
}

func (j *judge) applyDirective(u *unit, d facts.Directive) {
	parsed, err := parseDirective(d)
	if err != nil {
		j.errs = append(j.errs, &FileError{j.locate(u, u.LinkPath, d.Pos).File, d.Line, err.Error()})
		return
	}
	if len(parsed.terms) == 0 || d.Decl < 0 || d.Decl >= len(u.obligations.funcs) {
		return
	}
	f := u.obligations.funcs[d.Decl]
	for _, t := range parsed.terms {
		key := outcomeKey{path: u.Path, decl: f.Pos, check: t.Check, directive: d.Pos}
		span := d.Span
		if d.Target == facts.TargetFunc && (!d.Gcassert || t.Check.Name == inline) {
			span = nil
		}
		if parsed.allow {
			if j.allows[key] == nil {
				j.allows[key] = new(outcome)
			}
			f.allows = append(f.allows, &allow{t.Check, d.Pos, span, j.allows[key]})
			continue
		}
		a := &assertion{Term: t, rule: j.directiveRule, named: true, span: span, firstLine: d.Gcassert && span != nil, outcome: j.outcomeOf(key)}
		if t.Check.onClosures {
			a.closure = d.Closure
		}
		f.assertions = append(f.assertions, a)
	}
}

// functionOf returns the declaration in which the code of symbol at pos is
// written, or nil if from cannot see one. pos may be unknown.
func (j *judge) functionOf(from *unit, symbol string, pos facts.Pos) *function {
	pkg, name := sym.Split(symbol)
	u := j.lookup(from, pkg)
	if u == nil {
		return nil
	}
	o := j.obligationsOf(u)
	for _, f := range o.byName[sym.PlainName(sym.TrimClosure(name))] {
		if !f.Literal && (f.Span.Contains(pos) || pos.Line == 0) {
			return f
		}
	}
	return nil
}
