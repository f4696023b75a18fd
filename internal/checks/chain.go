package checks

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/policy"
)

// This file puts into words how a site of a function leads to an effect:
//
//	a.go:9: Encode can allocate: Encode -> grow -> bytes.Clone allocates room for append
//		a.go:14: grow calls bytes.Clone, which allocates room for append
//		a.go:17: grow allocates a slice
//
// The message has the shortest chain of calls. The notes list every cause, so that a reader
// need not mend one to learn of the next. A cause is the last site on a chain that the user
// can change: one in the user's own code, or the call by which the chain leaves that code.

// A finding has at most so many notes, so many of them in one run of calls, and so many
// names in its message.
const mostNotes, mostHops, mostNames = 200, 12, 6

// longFinding is the number of notes above which they start with a summary.
const longFinding = 8

// A callChain is a bad edge of the function that a pass judges, with all that is below it.
type callChain struct {
	pass  *Pass
	tree  *tree
	first *calltree.Edge
}

// An explanation lists the causes below a call, and what can be done about them.
type explanation struct {
	// causes counts them, unproven those that lead only to unknown calls, and causesIn those in each function.
	causes, unproven int
	causesIn         map[string]int
	notes            []finding.Note
	// trust has what a rule's trust would have to name, and hints has the other advice.
	trust, hints []string
	optional     []Evidence
}

// explain returns the diagnostic for the chain.
func (c *callChain) explain() Diagnostic {
	x := new(explanation)
	if c.enters(c.first) {
		if c.tree.explanations[c.first.To] == nil {
			c.tree.explanations[c.first.To] = c.explainBelow(c.first.To)
		}
		x = c.tree.explanations[c.first.To]
	} else {
		c.addCause(x, c.first)
	}
	return c.diagnostic([]*calltree.Edge{c.first}, x)
}

// explainOnly is explain for just some of the causes. It fails if it finds none of them.
func (c *callChain) explainOnly(causes []*program.Site) (Diagnostic, bool) {
	if c.first.To == nil {
		return Diagnostic{}, false
	}
	paths := c.tree.search.PathsTo(causes, c.first, c.enters)
	if paths == nil {
		return Diagnostic{}, false
	}
	x := new(explanation)
	for _, path := range paths {
		last := len(path) - 1
		for _, call := range path[1:last] {
			c.addCall(x, call)
		}
		c.addCause(x, path[last])
	}
	return c.diagnostic(paths[0], x), true
}

// below returns the code below the chain's first call, for the baseline, or nil if that call is itself
// the cause. With all set, it also enters the callees that have the same findings of their own.
func (c *callChain) below(all bool) *baseline.Callee { return c.calleeOf(c.first, all) }

// A calleeKey is equal for the calls that lead to the same baseline.Callee: see isJudgedAlike.
type calleeKey struct {
	node  *calltree.Node
	pkg   *program.Package
	rule  *policy.Rule
	limit int
	all   bool
}

// calleeOf is below, for any call.
func (c *callChain) calleeOf(e *calltree.Edge, all bool) *baseline.Callee {
	if enters := c.enters(e) || all && e.To != nil && c.pass.isUsers(e.To.Code.Entry()); !enters {
		return nil
	}
	key := calleeKey{e.To, nil, c.pass.Assertion.Rule, c.pass.Assertion.Limit, all}
	// The code of another package can lead back to this one only through a callback.
	if e.To.Code.Package == c.pass.Pkg || e.To.HasCallbacks() {
		key.pkg = c.pass.Pkg
	}
	if c.tree.callees[key] == nil {
		callee := baseline.NewCallee(e.To.Code, c.pass.Check.Name)
		c.tree.callees[key] = callee
		for _, next := range c.tree.search.Bad(e.To) {
			if to := c.calleeOf(next, all); to != nil {
				callee.AddCall(next.Site, next.Frequency(), to)
			} else {
				callee.AddCause(next.Site, next.Frequency(), c.tree.search.Status(next) == finding.Unproven)
			}
		}
	}
	return c.tree.callees[key]
}

// enters reports whether the causes below a call are listed one by one. If not, the call
// is itself the cause. That is so for a call of other people's code, unless it is given a
// callback, and for a callee that has the same findings of its own.
func (c *callChain) enters(e *calltree.Edge) bool {
	return e.To != nil && (c.pass.isUsers(e.To.Code.Entry()) || e.To.HasCallbacks()) && !c.isJudgedAlike(e.To)
}

// isJudgedAlike reports whether n is a function of the same package with the same assertion.
func (c *callChain) isJudgedAlike(n *calltree.Node) bool {
	fn, own := n.Code.Func(), c.pass.Assertion
	if fn == nil || fn.Package != c.pass.Pkg || fn.Main != n.Code || fn.Decl.Generic {
		return false
	}
	isSame := func(a *rules.Assertion) bool {
		// Two directives can have different globs or regexps.
		mayDiffer := a.IsDirective() && (a.Globs != nil || a.Regexps != nil)
		return a.Rule == own.Rule && a.Check == own.Check && a.Span == nil && a.Limit == own.Limit && !mayDiffer
	}
	// The node must be the function as it is judged, and not as one caller fixes it.
	return slices.ContainsFunc(c.pass.runner.rules.FuncOf(fn.Decl, fn.Home).Assertions, isSame) &&
		slices.Contains(c.tree.graph.Roots(fn.Codes()[:1]), n)
}

// explainBelow lists the causes below top, depth first, with each call that leads to them once.
func (c *callChain) explainBelow(top *calltree.Node) *explanation {
	x := new(explanation)
	entered, listed := map[*calltree.Node]bool{top: true}, map[*program.Site]bool{}
	// hops counts the calls since the last cause.
	hops := 0
	var visit func(*calltree.Node)
	visit = func(n *calltree.Node) {
		for _, e := range c.tree.search.Bad(n) {
			switch enters := c.enters(e); {
			case !enters && !listed[e.Site]:
				listed[e.Site] = true
				hops = 0
				c.addCause(x, e)
			case enters && !entered[e.To]:
				entered[e.To] = true
				hops++
				if hops < mostHops {
					c.addCall(x, e)
				} else if hops == mostHops {
					x.addNotes(finding.Note{Message: "and so on"})
				}
				visit(e.To)
			}
		}
	}
	visit(top)
	if len(x.notes) >= mostNotes {
		x.notes = append(x.notes, finding.Note{Message: "and more"})
	}
	if len(x.notes) > longFinding && x.causes > 1 {
		x.notes = slices.Insert(x.notes, 0, finding.Note{Message: x.summary()})
	}
	return x
}

// summary counts the causes, and names the functions that have most of them.
func (x *explanation) summary() string {
	names := slices.SortedFunc(maps.Keys(x.causesIn), func(a, b string) int { return cmp.Or(x.causesIn[b]-x.causesIn[a], cmp.Compare(a, b)) })
	var counts []string
	for _, name := range names[:min(len(names), mostNames)] {
		counts = append(counts, fmt.Sprintf("%d in %s", x.causesIn[name], name))
	}
	if len(names) > mostNames {
		counts = append(counts, "…")
	}
	return fmt.Sprintf("there are %d causes in all, %d of them calls that cannot be followed: %s", x.causes, x.unproven, strings.Join(counts, ", "))
}

// addNotes adds those that x does not have yet. It goes by line, since only the compiler's
// messages give a column, and not to every site of a line.
func (x *explanation) addNotes(notes ...finding.Note) {
	for _, note := range notes {
		isSame := func(other finding.Note) bool {
			return other.File == note.File && other.Line == note.Line && other.Message == note.Message
		}
		if len(x.notes) < mostNotes && !slices.ContainsFunc(x.notes, isSame) {
			x.notes = append(x.notes, note)
		}
	}
}

// addCall adds a note for a call on the way to a cause, if the user wrote that call.
func (c *callChain) addCall(x *explanation, e *calltree.Edge) {
	if !isMadeUp(e.To.Code.Symbol) && c.pass.isUsers(e.Site.Code.Entry()) {
		x.addNotes(c.pass.notesAt(e.Site, "calls "+c.pass.nameOf(e.To.Code.Entry()))...)
	}
}

// addCause adds a cause, with advice on it.
func (c *callChain) addCause(x *explanation, e *calltree.Edge) {
	x.causes++
	if x.causesIn == nil {
		x.causesIn = map[string]int{}
	}
	x.causesIn[c.pass.nameOf(e.Site.Code.Entry())]++
	if c.tree.search.Status(e) == finding.Unproven {
		x.unproven++
	}
	if len(x.notes) >= mostNotes {
		return
	}
	last, foreign := c.tree.search.End(e), c.firstForeign(e)
	// The chain's first edge has the finding itself, and needs no note.
	if e != c.first {
		x.addNotes(c.causeNotes(e, last, foreign)...)
	}
	if foreign != "" {
		x.addNotes(c.endNote(last))
	}
	advice, trust := c.advise(e, last, foreign)
	// To trust the one call that a probe makes would leave nothing to check.
	if trust != "" && trust == foreign && c.isOnlyCall(e) {
		advice.Hint, trust = "this is in code that you do not own: if the inputs that you have avoid it, test them with testing.AllocsPerRun", ""
		if c.tree.effect.Seeks == nil {
			advice.Hint = "this is in code that you do not own: call something else, or drop the check"
		}
	}
	x.addNotes(advice.Notes...)
	x.optional = append(x.optional, advice.Optional...)
	if advice.Hint != "" && !slices.Contains(x.hints, advice.Hint) {
		x.hints = append(x.hints, advice.Hint)
	}
	if name := rules.Spelling(trust); name != "" && !slices.Contains(x.trust, name) {
		x.trust = append(x.trust, name)
	}
}

// causeNotes says, at the line of the cause e, what its chain does in the end.
// endNote names the line at which a chain ends in other people's code.
func (c *callChain) endNote(last *calltree.Edge) finding.Note {
	frame := last.Site.Stack[len(last.Site.Stack)-1]
	if last.Frame != nil {
		frame = last.Frame.Frame
	}
	return c.pass.note(frame.Pos, c.pass.nameOf(frame)+" "+c.describe(last))
}

// hasOneCall reports whether a function is a single statement with a single call in it.
func hasOneCall(function ast.Node) bool {
	calls, statements := 0, 0
	for n := range ast.Preorder(function) {
		switch n.(type) {
		case *ast.CallExpr:
			calls++
		case *ast.BlockStmt:
			// Its statements are counted.
		case ast.Stmt:
			statements++
		}
	}
	return calls == 1 && statements == 1
}

// isOnlyCall reports whether the function does nothing but make the call that e is, or is inlined from.
func (c *callChain) isOnlyCall(e *calltree.Edge) bool {
	return e == c.first && len(c.pass.usersFrames(e.Site)) == 0 && c.pass.Decl.Syntax != nil && hasOneCall(c.pass.Decl.Syntax)
}

func (c *callChain) causeNotes(e, last *calltree.Edge, foreign string) []finding.Note {
	what := c.describe(last)
	if foreign != "" {
		what = "calls " + c.pass.short(foreign) + ", which " + what
	} else if e.To != nil {
		what = "calls " + c.pass.nameOf(e.To.Code.Entry()) + ", which " + what
	}
	notes := c.pass.notesAt(e.Site, what)
	if d, ok := c.tree.found[e]; ok {
		notes[len(notes)-1].Message = d.Message
	}
	return notes
}

// advise returns advice on the cause e, whose chain ends at last, or else a symbol to trust.
// foreign is the function by which the chain leaves the user's code, if it does.
func (c *callChain) advise(e, last *calltree.Edge, foreign string) (advice Diagnostic, trust string) {
	if d, ok := c.tree.found[e]; ok {
		return d, ""
	}
	d, inCallee := c.tree.found[last]
	unknown := last.Unknown != 0
	switch {
	case unknown && last.Symbol != "" && (foreign == "" || last.Unknown == calltree.NamedFunc && last == e):
		// The user's own code makes the unknown call, or other people's code was inlined and calls a named field.
		return Diagnostic{}, last.Symbol
	case foreign != "":
		// Other people's code cannot be changed, but its caller may be at fault.
		if last.Reason != nil {
			advice = c.tree.effect.Advise(c.pass, e, last)
		}
		if advice.Hint != "" {
			return advice, ""
		}
		return advice, foreign
	case last.Unknown == calltree.Unreadable:
		return Diagnostic{Hint: unreadableHint(c.pass.Check.Name)}, ""
	case inCallee:
		return Diagnostic{Hint: d.Hint}, ""
	case last.Unknown == calltree.NotUnderstood:
		return Diagnostic{Hint: "upgrade gcgate"}, ""
	case unknown && last.Unknown != calltree.Undecided:
		return Diagnostic{Hint: "call a function by name, or keep it in a field or variable that trust can name; " +
			"or accept the call with //gcgate:allow " + c.pass.Check.Name + " REASON"}, ""
	case c.tree.effect.Advise != nil:
		return c.tree.effect.Advise(c.pass, e, last), ""
	}
	return Diagnostic{}, ""
}

func unreadableHint(check string) string {
	return "if that is new syntax, build gcgate with the Go release that builds your code; if it uses cgo, move that into a function of its own; " +
		"or accept it with //gcgate:allow " + check + " REASON"
}

// firstForeign returns the function by which an edge leaves the user's code, or "".
func (c *callChain) firstForeign(e *calltree.Edge) string {
	if e.To != nil && c.pass.isUsers(e.To.Code.Entry()) {
		return ""
	}
	if foreign := e.Site.Callees()[len(c.pass.usersFrames(e.Site)):]; len(foreign) > 0 {
		return foreign[0].DeclSymbol()
	}
	if e.To != nil {
		return e.To.Code.Entry().DeclSymbol()
	}
	return ""
}

// diagnostic builds the message for the chain that starts with path, and goes on by the shortest way.
func (c *callChain) diagnostic(path []*calltree.Edge, x *explanation) Diagnostic {
	name, check := c.pass.Decl.Name, c.pass.Check
	last := c.tree.search.End(path[len(path)-1])
	d := Diagnostic{Status: c.tree.search.Status(last), Notes: slices.Clip(x.notes), Hint: x.hint(check), Optional: x.optional, chain: c}

	callees := c.names(path, last)
	chain := strings.Join(append([]string{name}, callees...), " -> ")
	if found, ok := c.tree.found[last]; ok {
		d.Message = name + " reaches code in which " + found.Message + ": " + chain
		return d
	}
	if callees == nil {
		chain = "it"
	}
	claim := name + " " + check.Breach
	if check.MayBreach != "" && c.dependsOnInput(path) {
		claim = name + " " + check.MayBreach
	}
	if d.Status == finding.Unproven {
		claim = "cannot prove that " + name + " " + cmp.Or(check.Promise, "keeps "+check.Name+" in all that it calls")
	}
	d.Message = claim + ": " + chain + " " + c.describe(last)
	return d
}

// hint joins the first few hints, and one that lists all that would have to be trusted.
// dependsOnInput reports whether some call can avoid the end of the chain that starts with path.
// That is so behind a branch, and for an allocator that has nothing to do while there is room.
func (c *callChain) dependsOnInput(path []*calltree.Edge) bool {
	for e := c.tree.search.Next(path[len(path)-1]); e != nil; e = c.tree.search.Next(e) {
		path = append(slices.Clip(path), e)
	}
	return path[len(path)-1].Site.Role != sym.Boxes || slices.ContainsFunc(path, func(e *calltree.Edge) bool { return e.Frequency() != program.Always })
}

func (x *explanation) hint(check *Check) string {
	const mostHints = 2
	hints := slices.Clip(x.hints[:min(len(x.hints), mostHints)])
	if x.trust != nil {
		list := strings.ReplaceAll(fmt.Sprintf("%q", x.trust), `" "`, `", "`)
		hints = append(hints, fmt.Sprintf("to accept a call, add it to a rule's trust = %s, or put //gcgate:allow %s REASON on it", list, check.Name))
	}
	return strings.Join(hints, "; ")
}

// names returns the functions on the chain that starts with path and ends at last, inlined
// or not. Of each stretch of other people's code it names only the first. For
//
//	slices.SortFunc(s, func(a, b T) int { return slow(a, b) })
//
// in F, that is slices.SortFunc, a closure of F, and slow, without the innards of the sort.
// A long chain is cut short with an ellipsis.
func (c *callChain) names(path []*calltree.Edge, last *calltree.Edge) (names []string) {
	pass, inForeign := c.pass, false
	for i := 0; ; i++ {
		if i == len(path) {
			path = append(slices.Clip(path), c.tree.search.Next(path[i-1]))
		}
		e := path[i]
		frames := e.Site.Callees()
		if e.To != nil {
			frames = append(slices.Clip(frames), e.To.Code.Entry())
		}
		for _, frame := range frames {
			// A frame with no file is a wrapper that the compiler made.
			if isUsers := pass.isUsers(frame); frame.File != "" && (isUsers || !inForeign) {
				names = append(names, pass.nameOf(frame))
				inForeign = !isUsers
			}
		}
		names = slices.Compact(names)
		// Only a callback can lead back to the user's code.
		if e.To == nil || inForeign && !e.To.HasCallbacks() {
			return names
		}
		if end := last.Site.Code; len(names) >= mostNames && !pass.isUsers(end.Entry()) {
			return append(names, "…")
		} else if len(names) >= mostNames && e.To.Code != end {
			return append(names, "…", pass.nameOf(end.Entry()))
		}
	}
}

// describe says what the last edge of a chain does, in words that can follow the name of a function.
func (c *callChain) describe(e *calltree.Edge) string {
	if d, ok := c.tree.found[e]; ok {
		return "leads to code in which " + d.Message
	}
	from := e.Site.Code.Package.LinkPath
	verb, callee := "calls ", sym.ShortName(e.Symbol, from)
	if e.Site.Deferred {
		verb = "defers a call of "
	}
	switch e.Unknown {
	case calltree.NotUnderstood:
		return "has code that was not understood"
	case calltree.UnknownRuntime:
		return "calls " + e.Symbol + ", a runtime function that gcgate does not know"
	case calltree.NoCode:
		return "calls " + callee + ", whose code gcgate cannot see"
	case calltree.InterfaceMethod:
		return verb + "the interface method " + callee
	case calltree.NamedFunc:
		return verb + "a func value from " + callee
	case calltree.Unreadable:
		return "has source that gcgate cannot read (" + e.Err.Error() + ")"
	case calltree.FuncValue:
		return describeCall(e.Site, from)
	default:
		return c.tree.effect.Describe(e, c.pass.Home.LinkPath)
	}
}

// isUsers reports whether a frame is in code that the user can change: that of the main
// module, or of a package that has rules.
func (pass *Pass) isUsers(f program.Frame) bool {
	return pass.isUsersPackage(f.Home())
}

func (pass *Pass) isUsersPackage(p *program.Package) bool {
	return p != nil && (p.Main || pass.runner.rules.Concerns(p))
}

// usersFrames returns the functions that are inlined at a site, as far as the last that is the user's.
func (pass *Pass) usersFrames(site *program.Site) []program.Frame {
	frames := site.Callees()
	for len(frames) > 0 && !pass.isUsers(frames[len(frames)-1]) {
		frames = frames[:len(frames)-1]
	}
	return frames
}

// notesAt says that the code of a site does something, at the last of its lines that is the
// user's. It has a note before that for each inlined call on the way there.
func (pass *Pass) notesAt(site *program.Site, what string) (notes []finding.Note) {
	name, pos := pass.nameOf(site.Code.Entry()), site.Pos
	for _, frame := range pass.usersFrames(site) {
		callee := pass.nameOf(frame)
		if pos.File != "" && callee != name {
			notes = append(notes, pass.note(pos, name+" inlines "+callee))
		}
		name, pos = callee, frame.Pos
	}
	return append(notes, pass.note(pos, name+" "+what))
}

// nameOf names a closure after the function that it is written in, whatever inlining has put in front.
func (pass *Pass) nameOf(f program.Frame) string {
	if sym.IsClosure(f.Symbol) && !isMadeUp(f.Symbol) {
		return "a closure of " + pass.short(f.DeclSymbol())
	}
	return pass.short(f.DeclSymbol())
}

// isMadeUp recognises the closures that the compiler makes of a loop's body or a deferred call.
func isMadeUp(symbol string) bool { return sym.IsRangeBody(symbol) || sym.IsDeferWrapper(symbol) }
