package checks

import (
	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
)

// This file implements deep = true, which holds all that a function calls to a check of
// single sites, such as nobounds. It runs that check on each node of the call tree, and
// what the check reports there becomes a bad edge.

// A deepCallee collects the diagnostics of a pass over code that a deep rule has led to.
type deepCallee struct {
	code *program.Code
	// objectOnly says that the compiler's output for this code is out of reach in some
	// modes. Then no mode may use it, or they would disagree.
	objectOnly bool
	tree       *tree
	edges      []*calltree.Edge
}

func (c *deepCallee) add(site *program.Site, d Diagnostic) {
	e := &calltree.Edge{Site: site}
	if d.Status == finding.Unproven {
		e.Unknown = calltree.Undecided
	}
	c.edges = append(c.edges, e)
	c.tree.found[e] = d
}

// runDeep reports the sites of the function that lead to code in which the check fails.
func (pass *Pass) runDeep() {
	t := pass.deepTree(everyCall)
	if len(t.search.BadIn(pass.codes(), pass.Assertion.Span == nil)) > 0 {
		pass.reportBadEdges(pass.deepTree(everyCallThatRuns))
	}
}

func (pass *Pass) deepTree(effect *Effect) *tree {
	t := pass.tree(effect)
	if t.search.Inspect == nil {
		t.search.Inspect = func(n *calltree.Node) []*calltree.Edge { return pass.inspectCallee(t, n) }
	}
	return t
}

// inspectCallee runs the check on the code of a node.
func (pass *Pass) inspectCallee(t *tree, n *calltree.Node) []*calltree.Edge {
	code, check := n.Code, pass.Check
	// Assembly has calls and instructions, but none of the sites that the compiler makes.
	if code.Assembly && pass.Assertion.Globs == nil && check.Needs&output.Listing == 0 {
		return nil
	}
	// All of a function that is called in a loop is in that loop.
	rule := *pass.Assertion.Rule
	rule.InLoops = rule.InLoops && !n.Looped
	a := *pass.Assertion
	a.Rule, a.Span, a.Outcome = &rule, nil, new(rules.Outcome)

	// A host fetches a check's evidence ahead for the packages that the rule covers.
	fetchedAhead := check.Needs != 0 && rule.Covers(code.Package.Package, pass.runner.rules.PolicyOf(pass.Assertion.Rule).Dir)
	fn := code.Alone()
	inner := pass.runner.newPass(code.Package, fn.Home, fn.Decl, fn, &a)
	inner.from = pass.from
	inner.callee = &deepCallee{code: code, objectOnly: code.Assembly || code.Package != pass.Pkg && !fetchedAhead, tree: t}
	if inner.Need(check.Needs) {
		check.Run(inner)
	}
	return inner.callee.edges
}

// reportOutOfReach reports a callee of which the check needs more than the object file.
func (pass *Pass) reportOutOfReach() {
	why, hint := "is in another package", "give that package a rule of its own, and trust the function in this one"
	if pass.callee.code.Assembly {
		why, hint = "is written in assembly", "read it, and trust it"
	}
	message := pass.Check.Name + " needs the compiler's output for " + pass.Decl.Name + ", which " + why
	pass.report(pass.Decl.Pos, Diagnostic{Status: finding.Unproven, Message: message, Hint: hint})
}
