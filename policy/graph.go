package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A node is a piece of code in the call graph.
type node struct {
	unit *unit
	// holder is the function that code is, or is a closure of.
	holder, code *facts.Func
	// refs are what it names, if it is written in assembly.
	refs     []string
	assembly bool

	state  visitState
	doomed []bool
}

type visitState int

const (
	unvisited visitState = iota
	visiting
	visited
)

// A callGraph remembers the searches for allocation, one per trust list.
type callGraph map[string]*search

func (j *judge) searchFor(r *Rule, from string) *search {
	key := ""
	if len(r.Trust) > 0 {
		key = fmt.Sprintf("%q %q", from, r.Trust)
	}
	if j.graph == nil {
		j.graph = callGraph{}
	}
	if j.graph[key] == nil {
		j.graph[key] = &search{j: j, trust: r.Trust, from: from, labels: map[*node]*label{}}
	}
	return j.graph[key]
}

func (j *judge) symbolsOf(u *unit) map[string]*node {
	if u.symbols != nil {
		return u.symbols
	}
	u.symbols = map[string]*node{}
	pkg := j.load(u)
	if pkg == nil {
		return u.symbols
	}
	// An ABI wrapper shares its name with the real code, which therefore comes later.
	for _, fn := range slices.Concat(pkg.Generated, pkg.Funcs) {
		for code := range fn.Code() {
			u.symbols[code.Symbol] = &node{unit: u, holder: fn, code: code}
		}
	}
	for _, asm := range pkg.Assembly {
		code := &facts.Func{Symbol: asm.Symbol, Decl: -1}
		u.symbols[asm.Symbol] = &node{unit: u, holder: code, code: code, refs: asm.Refs, assembly: true}
	}
	return u.symbols
}

// nodeOf returns the code that a call of symbol from a package reaches, or nil.
// Instances, wrappers and copied closures are compiled where they are used.
func (j *judge) nodeOf(from *unit, symbol string) *node {
	if n := j.symbolsOf(from)[symbol]; n != nil {
		return n
	}
	pkg, _ := sym.Split(symbol)
	if home := j.lookup(from, pkg); home != nil {
		if n := j.symbolsOf(home)[symbol]; n != nil {
			return n
		}
	}
	if !strings.Contains(symbol, "[") {
		return nil
	}
	// Inlining brings in calls of the instances that an import has compiled.
	if j.instances == nil {
		j.instances = map[string]*node{}
		for _, u := range j.units {
			for name, n := range j.symbolsOf(u) {
				if j.instances[name] == nil && strings.Contains(name, "[") {
					j.instances[name] = n
				}
			}
		}
	}
	return j.instances[symbol]
}

func (j *judge) assemblyNamed(u *unit, name string) *node {
	for _, asm := range u.facts.Assembly {
		if pkg, local := sym.Split(asm.Symbol); local == name && pkg == u.LinkPath {
			return j.symbolsOf(u)[asm.Symbol]
		}
	}
	return nil
}

func (j *judge) isAssembly(u *unit, name string) bool { return j.assemblyNamed(u, name) != nil }

// declOf returns the declaration of n's function, or nil.
func (j *judge) declOf(n *node) *function {
	if funcs := j.obligationsOf(n.unit).funcs; n.holder.Decl >= 0 && n.holder.Decl < len(funcs) {
		return funcs[n.holder.Decl]
	}
	if n.holder.Origin == "" {
		return nil
	}
	return j.functionOf(n.unit, n.holder.Symbol, n.holder.Pos)
}

// neverReturns reports whether a call of symbol can only end in a panic.
func (j *judge) neverReturns(from *unit, symbol string) bool {
	if symbol == "" || sym.RoleOf(symbol) != sym.Ordinary {
		return false
	}
	n := j.nodeOf(from, symbol)
	return n != nil && (n.code.NoReturn || j.isDoomed(n, 0))
}

// isDoomed reports whether every path from a step of n ends in a panic.
func (j *judge) isDoomed(n *node, step int) bool {
	if n.state == unvisited {
		n.state = visiting
		n.doomed = j.doomedSteps(n)
		n.state = visited
	}
	return 0 <= step && step < len(n.doomed) && n.doomed[step]
}

func (j *judge) doomedSteps(n *node) []bool {
	steps := slices.Clone(n.code.Steps)
	for _, c := range n.code.Calls {
		if 0 <= c.Step && c.Step < len(steps) && steps[c.Step].Kind == facts.StepNext && j.neverReturns(n.unit, c.Callee) {
			steps[c.Step].Kind = facts.StepPanic
		}
	}
	if len(n.code.Gaps) > 0 || !slices.ContainsFunc(steps, func(s facts.Step) bool { return s.Kind == facts.StepPanic }) {
		return nil
	}
	before := make([][]int, len(steps))
	for i := range steps {
		for _, next := range facts.Successors(nil, steps, i) {
			before[next] = append(before[next], i)
		}
	}
	decl := j.declOf(n)
	if j.recovers(n, decl) {
		return nil
	}
	// A loop that never ends is no way to a panic, though it has no other exit.
	escapes := reaching(before, func(i int) bool {
		s := steps[i]
		return s.Kind == facts.StepExit || s.Endless && (!s.Foreign || decl == nil || len(decl.Endless) > 0)
	})
	doomed := reaching(before, func(i int) bool { return steps[i].Kind == facts.StepPanic })
	for i := range doomed {
		doomed[i] = doomed[i] && !escapes[i]
	}
	return doomed
}

// recovers reports whether a call that n defers may stop a panic.
func (j *judge) recovers(n *node, decl *function) bool {
	var callsRecover func(symbol string) bool
	callsRecover = func(symbol string) bool {
		target := j.nodeOf(n.unit, symbol)
		if target == nil {
			return symbol == ""
		}
		return target.code.Recovers || sym.IsDeferWrapper(symbol) &&
			slices.ContainsFunc(target.code.Calls, func(c facts.Call) bool { return !sym.IsDeferWrapper(c.Callee) && callsRecover(c.Callee) })
	}
	return slices.ContainsFunc(appendCalls(nil, n.code, decl), func(c call) bool { return c.deferred && callsRecover(c.Callee) })
}

// reaching returns the steps from which a goal can be reached.
func reaching(before [][]int, goal func(int) bool) []bool {
	reached := make([]bool, len(before))
	var work []int
	for i := range before {
		if goal(i) {
			reached[i], work = true, append(work, i)
		}
	}
	for len(work) > 0 {
		last := work[len(work)-1]
		work = work[:len(work)-1]
		for _, i := range before[last] {
			if !reached[i] {
				reached[i], work = true, append(work, i)
			}
		}
	}
	return reached
}
