package diff

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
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
	r := f.built()
	if isAllowed := r != nil && r.queries.allowsChange(r.fn, kind); isAllowed || f.runsOnlyAtStartup() {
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
