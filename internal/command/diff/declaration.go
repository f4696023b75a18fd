package diff

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// compareDeclaration compares what the compiler decided about a function as a whole.
func (c *comparison) compareDeclaration(p pair) {
	c.compareInlinable(p)
	c.compareLeaks(p)
	if before, after := p.old.frame(), p.now.frame(); isMuchLarger(after, before) {
		c.add(p, statusOfWorse(p.now, Frame), Frame, before, after, "%s has a frame of %d bytes, was %d", p.now.title(), after, before)
	} else if isMuchLarger(before, after) {
		c.add(p, Improved, Frame, before, after, "%s has a frame of %d bytes, was %d", p.now.title(), after, before)
	}
	if before, after := p.old.size(), p.now.size(); before != after {
		c.add(p, Changed, Size, before, after, "%s is %d bytes of code, was %d", p.now.title(), after, before)
	}
}

// isMuchLarger compares the sizes of two frames. Most edits change a frame by a few
// words. That starts to matter when it makes the small stack of a new goroutine grow.
func isMuchLarger(frame, other int) bool { return frame >= 2*other && frame-other >= 1024 }

// statusOfWorse returns the status of a change for the worse in f as a whole.
func statusOfWorse(f *function, kind Kind) Status {
	traits := map[Kind]rules.Trait{Inlinable: rules.Inlinability, Leak: rules.Leaks, Frame: rules.Frame}
	r := f.built()
	if isAllowed := r != nil && r.allows.AllowsTrait(r.fn, traits[kind]); isAllowed || f.runsOnlyAtStartup() {
		return Changed
	}
	return Regressed
}

// compareInlinable compares the inliner's verdicts. They are known on both sides
// only for the packages in which they can differ: see fetchEvidence and wantCallerVerdicts.
func (c *comparison) compareInlinable(p pair) {
	old, now, name := p.old.verdict(), p.now.verdict(), p.now.title()
	if !old.Known() || !now.Known() {
		return
	}
	var change *Change
	switch {
	case old.Inlinable && !now.Inlinable:
		change = c.add(p, statusOfWorse(p.now, Inlinable), Inlinable, old.Cost, now.Cost, "%s stopped inlining: %s; its cost was %d", name, now.Why(), old.Cost)
	case !old.Inlinable && now.Inlinable:
		change = c.add(p, Improved, Inlinable, old.Cost, now.Cost, "%s began inlining at cost %d; before: %s", name, now.Cost, old.Why())
	case old.Cost != now.Cost && old.Cost > 0 && now.Cost > 0:
		// A cost of 0 means that the compiler gave up before it counted.
		c.add(p, Changed, Cost, old.Cost, now.Cost, "%s has an inline cost of %d, was %d", name, now.Cost, old.Cost)
		if now.Inlinable && now.Cost > old.Cost {
			c.costlier[p.now.key] = true
		}
	}
	// The calls that this affects are listed under it. Of several shapes, the first takes them all.
	if key := (cause{p.now.key, Inlinable}); c.causes[key] == nil {
		c.causes[key] = change
	}
}

// wantCallerVerdicts asks for the inliner's verdicts in packages that were not edited.
// A function's cost includes that of the callees which it inlines:
//
//	package a: func Len(s []int) int { ... }           // edited: its cost went from 20 to 70
//	package b: func Size(s []int) int { a.Len(s) ... } // not edited, but now over the budget
//
// The verdicts take a compile, so they are fetched only where that can have happened.
// Build.Settle then runs the comparison again.
func (c *comparison) wantCallerVerdicts(pairs []pair) {
	if len(c.costlier) == 0 {
		return
	}
	for _, p := range pairs {
		old, now := p.old.built(), p.now.built()
		if now == nil || !now.state.recompiled || old.verdict().Known() && now.verdict().Known() {
			continue
		}
		isCostlier := func(call code.Inline) bool { return c.costlier[c.newKey(p.old, call.Func)] }
		// A function that is still inlined somewhere is still inlinable.
		if slices.ContainsFunc(old.fn.Main.Machine().Tree, isCostlier) && !now.fn.Main.IsInlined() {
			old.fn.Package.Want(output.Verdicts)
			now.fn.Package.Want(output.Verdicts)
		}
	}
}

// compareLeaks compares which parameters of an exported function reach the heap.
//
//	before: func Put(p []byte) int { return len(p) }
//	after:  func Put(p []byte) int { last = p; return len(p) }
//
// Put allocates nothing on either side, but its callers can no longer keep their buffer
// on the stack. The callers of an unexported function are compared too, and show that as
// a new allocation. Those of an exported one can be in other people's modules.
func (c *comparison) compareLeaks(p pair) {
	if !p.now.isExported() {
		return
	}
	before, knownBefore := p.old.leaks()
	after, knownAfter := p.now.leaks()
	if !knownBefore || !knownAfter {
		return
	}
	for _, leak := range newLeaks(p.old, p.now, before, after) {
		change := c.add(p, statusOfWorse(p.now, Leak), Leak, len(before), len(after), "%s now leaks %s to the heap", p.now.title(), leak.What())
		change.Location = c.now.locate(leak.Pos)
		for _, step := range leak.Flow {
			c.addNote(change, step.Pos, "flows through "+step.Text)
		}
	}
	for _, leak := range newLeaks(p.now, p.old, after, before) {
		c.add(p, Improved, Leak, len(before), len(after), "%s no longer leaks %s", p.now.title(), leak.What())
	}
}

// isExported reports whether another package can call f by name.
func (f *function) isExported() bool {
	return f.linkPath() != "main" && !strings.HasSuffix(f.at.File, "_test.go") && sym.IsExported(f.name)
}

// newLeaks returns the leaks in after whose parameter leaked less, or not at all, in before.
func newLeaks(old, now *function, before, after []program.Leak) (found []program.Leak) {
	// Facts do not list parameters, so a renamed one looks like a new one. There, more must leak in all.
	if now.built() == nil && severity(after) <= severity(before) {
		return nil
	}
	for _, leak := range after {
		name, existed := formerName(old, now, leak.Param)
		leakedAsMuch := func(was program.Leak) bool { return was.Param == name && (leak.Content || !was.Content) }
		// A parameter that is itself moved to the heap is reported as an allocation.
		if existed && !leak.Moved && !slices.ContainsFunc(before, leakedAsMuch) {
			found = append(found, leak)
		}
	}
	return found
}

// severity counts a leak of a parameter twice, and a leak of only what it points to once.
func severity(leaks []program.Leak) (n int) {
	for _, leak := range leaks {
		n++
		if !leak.Content {
			n++
		}
	}
	return n
}

// formerName returns the name in old of a parameter of now. If the signature is the
// same, that is the parameter in the same position, and otherwise the one of the same
// name. A parameter that did not exist cannot regress, since no caller passed it.
func formerName(old, now *function, param string) (name string, existed bool) {
	if now.built() == nil {
		return param, true
	}
	before, after := old.built().fn.Decl, now.built().fn.Decl
	isParam := func(p source.Param) bool { return p.Name == param }
	sameSignature := before.Signature() == after.Signature()
	if i := slices.IndexFunc(after.Params, isParam); i >= 0 && sameSignature && len(before.Params) == len(after.Params) {
		return before.Params[i].Name, true
	}
	return param, sameSignature || slices.ContainsFunc(before.Params, isParam)
}
