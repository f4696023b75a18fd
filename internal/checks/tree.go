package checks

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/policy"
)

// This file joins a pass to package calltree.

// An Effect is something that a check looks for in all that a function calls.
type Effect struct {
	// Seeks reports whether a call of symbol has the effect.
	Seeks func(symbol string) bool
	// Describe says what an edge with the effect does, in words that can follow the name
	// of a function. from is the link path of the reader's package.
	Describe func(e *calltree.Edge, from string) string

	// Refine, if set, adds exemptions to the query. Describe and Advise are then also asked
	// about the edges that those leave undecided.
	Refine func(q *calltree.Query, set *rules.Set, check string, trust rules.Callees)
	// Advise, if set, returns a hint and notes for the edge first, which leads to the effect at last.
	Advise func(pass *Pass, first, last *calltree.Edge) Diagnostic
}

// everyCall is the effect of a check that is about every function in the tree.
// everyCallThatRuns is the same without the paths that source rules out. That is slower to
// work out, so a check asks for it only when it would otherwise fail.
var (
	everyCall         = new(Effect)
	everyCallThatRuns = &Effect{Refine: func(q *calltree.Query, _ *rules.Set, _ string, _ rules.Callees) { q.ReadsAll = true }}
)

// newGraph returns the graph in which a check looks for an effect.
func newGraph(set *rules.Set, check string, effect *Effect, trust rules.Callees, inLoops bool) *calltree.Graph {
	q := calltree.Query{
		Seeks:   effect.Seeks,
		InLoops: inLoops,
		Allows:  func(site *program.Site) bool { return set.AllowsSite(check, site) },
	}
	if trust.Globs != nil {
		q.Trusts = trust.Match
	}
	if effect.Refine != nil {
		effect.Refine(&q, set, check, trust)
	}
	return calltree.New(q)
}

// A graphKey is equal for the passes that can share a graph.
type graphKey struct {
	check   *Check
	effect  *Effect
	inLoops bool
	// trust spells the globs, and from is the package in which they are read.
	trust, from string
}

// A treeKey is equal for the passes that can share a search. rule and pkg are set only for
// a deep rule, where what is found depends on them.
type treeKey struct {
	graph *calltree.Graph
	rule  *policy.Rule
	pkg   *program.Package
}

// A tree is a search of a graph, with what has been worked out from it for earlier passes.
type tree struct {
	effect *Effect
	graph  *calltree.Graph
	search *calltree.Search
	// budget is set for a check that adds something up.
	budget *calltree.Budget
	// found has the diagnostics that a deep rule's check made in callees.
	found map[*calltree.Edge]Diagnostic

	explanations map[*calltree.Node]*explanation
	callees      map[calleeKey]*baseline.Callee
}

// tree returns the tree in which the pass looks for an effect.
func (pass *Pass) tree(effect *Effect) *tree {
	r, rule := pass.runner, pass.Assertion.Rule
	trust := r.rules.Callees(rule.Trust, pass.Home)
	shared := graphKey{pass.Check, effect, rule.InLoops && pass.Check.OnStatements, fmt.Sprintf("%q", trust.Globs), trust.From}
	if r.graphs[shared] == nil {
		r.graphs[shared] = newGraph(r.rules, pass.Check.Name, effect, trust, shared.inLoops)
	}
	key := treeKey{graph: r.graphs[shared]}
	if !pass.Check.FollowsCalls {
		key.rule, key.pkg = rule, pass.Pkg
	}
	if r.trees[key] == nil {
		r.trees[key] = &tree{
			effect: effect, graph: key.graph, search: key.graph.NewSearch(),
			found:        map[*calltree.Edge]Diagnostic{},
			explanations: map[*calltree.Node]*explanation{},
			callees:      map[calleeKey]*baseline.Callee{},
		}
	}
	return r.trees[key]
}

// ReportCallTree reports each site of the function that leads to an effect, or to a call
// that cannot be followed. The message has the chain of calls.
func (pass *Pass) ReportCallTree(effect *Effect) { pass.reportBadEdges(pass.tree(effect)) }

// reportBadEdges reports what the search of t finds in the function's own code.
func (pass *Pass) reportBadEdges(t *tree) {
	type key struct {
		site    *program.Site
		message string
	}
	seen := map[key]bool{}
	for _, e := range t.search.BadIn(pass.codes(), pass.Assertion.Span == nil) {
		// What a deep rule's check finds in the function itself, it has reported already.
		if _, own := t.found[e]; own {
			continue
		}
		d := (&callChain{pass, t, e}).explain()
		// One site can be reached in several contexts.
		if !seen[key{e.Site, d.Message}] {
			seen[key{e.Site, d.Message}] = true
			pass.ReportSite(e.Site, d)
		}
	}
}

// worstRoot returns the root of the function's tree that costs most by a measure, and that cost.
func (pass *Pass) worstRoot(t *tree, m calltree.Measure) (worst *calltree.Node, amount int) {
	if t.budget == nil {
		t.budget = t.graph.NewBudget(m)
		t.search.UnknownOnly = true
	}
	for _, root := range t.graph.Roots(pass.codes()) {
		if cost := t.budget.Cost(root); worst == nil || cost.Amount > amount {
			worst, amount = root, cost.Amount
		}
	}
	return worst, amount
}

// worstCost adds up a measure over the function's call tree, and returns the highest total
// of any of its roots. The notes list what makes that up: describe is given each edge, with
// the cost of its callee. It also reports the calls that cannot be followed, since those
// could cost anything.
func (pass *Pass) worstCost(t *tree, m calltree.Measure, describe func(e *calltree.Edge, callee int) string) (amount int, notes []finding.Note) {
	worst, amount := pass.worstRoot(t, m)
	pass.reportBadEdges(t)

	// The notes go as far as the edge of the user's code.
	const most = 20
	seen := map[*calltree.Node]bool{worst: true}
	var addNotes func(*calltree.Node)
	addNotes = func(n *calltree.Node) {
		for _, e := range t.budget.Cost(n).Worst {
			if len(notes) >= most {
				return
			}
			if e.To == nil {
				notes = append(notes, pass.notesAt(e.Site, describe(e, 0))...)
				continue
			}
			notes = append(notes, pass.notesAt(e.Site, describe(e, t.budget.Cost(e.To).Amount))...)
			if !seen[e.To] && pass.isUsers(e.To.Code.Entry()) {
				seen[e.To] = true
				addNotes(e.To)
			}
		}
	}
	addNotes(worst)
	return amount, notes
}

// Trusted names, in order, what the checks took on trust, and the func parameters that they left to callers.
func (r *Runner) Trusted() (names []string) {
	for _, g := range r.graphs {
		for symbol := range g.Trusted {
			names = append(names, sym.ShortName(symbol, ""))
		}
		for p := range g.Supplied {
			names = append(names, "the func parameter "+p.Name+" of "+sym.ShortName(p.Func, p.CalledIn))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
