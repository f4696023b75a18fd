package diff

import (
	"slices"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/source"
)

// declaration compares what the compiler decided of the function as a whole.
func (c *comparison) declaration(p pair) {
	c.inlinability(p)
	c.leaks(p)
	// A frame matters once it makes the stack of a new goroutine grow.
	const noticeable = 1024
	if before, after := p.old.frame(), p.now.frame(); max(before, after) >= 2*min(before, after) && max(before-after, after-before) >= noticeable {
		c.add(p, statusOf(after > before, p.now, check.Frame), Frame, before, after, "%s has a frame of %d bytes, was %d", p.now.title(), after, before)
	}
	if before, after := p.old.size(), p.now.size(); before != after {
		c.add(p, Changed, Size, before, after, "%s is %d bytes of code, was %d", p.now.title(), after, before)
	}
}

// statusOf returns the status of a change to a trait of f.
func statusOf(worse bool, f *function, trait check.Trait) Status {
	if m := modelOf(f); !worse {
		return Improved
	} else if m != nil && m.allows.Func(m.Func, trait) || runsOnlyAtStart(f) {
		return Changed
	}
	return Regressed
}

func runsOnlyAtStart(f *function) bool {
	if m := modelOf(f); m != nil {
		return m.startup.reachesAlone(m.Home, f.name)
	}
	return f.name == "init"
}

func (c *comparison) inlinability(p pair) {
	var flip *Change
	switch old, now, name := p.old.verdict(), p.now.verdict(), p.now.title(); {
	case !old.Known() || !now.Known():
	case old.Inlinable && !now.Inlinable:
		flip = c.add(p, statusOf(true, p.now, check.Inlinability), Inlinable, old.Cost, now.Cost, "%s stopped inlining: %s; its cost was %d", name, now.Why(), old.Cost)
	case !old.Inlinable && now.Inlinable:
		flip = c.add(p, Improved, Inlinable, old.Cost, now.Cost, "%s began inlining at cost %d; before: %s", name, now.Cost, old.Why())
	case old.Cost != now.Cost && old.Cost > 0 && now.Cost > 0:
		c.add(p, Changed, Cost, old.Cost, now.Cost, "%s has an inline cost of %d, was %d", name, now.Cost, old.Cost)
		if now.Inlinable && now.Cost > old.Cost {
			c.dearer[p.now.key] = true
		}
	}
	if key := (causeKey{p.now.key, Inlinable}); flip != nil && c.causes[key] == nil {
		c.causes[key] = flip
	}
}

// leaks compares the parameters of an exported function, whose callers are out of view.
func (c *comparison) leaks(p pair) {
	if !p.now.isExported() {
		return
	}
	before, knownBefore := p.old.leaks()
	after, knownAfter := p.now.leaks()
	if !knownBefore || !knownAfter {
		return
	}
	for _, l := range newLeaks(p.old, p.now, before, after) {
		change := c.add(p, statusOf(true, p.now, check.Leaks), Leak, len(before), len(after), "%s now leaks %s to the heap", p.now.title(), l.What())
		change.Location, change.Related = l.at, append(change.Related, l.flow...)
	}
	for _, l := range newLeaks(p.now, p.old, after, before) {
		c.add(p, Improved, Leak, len(before), len(after), "%s no longer leaks %s", p.now.title(), l.What())
	}
}

// newLeaks returns the leaks of now that are of a parameter which old has too, and leaks less.
func newLeaks(old, now *function, before, after []leak) (found []leak) {
	for _, l := range after {
		name, existed := formerName(old, now, l.Param)
		// A parameter that is moved to the heap is an allocation of the function's own.
		if existed && !l.Moved && !slices.ContainsFunc(before, func(was leak) bool { return was.Param == name && (l.Content || !was.Content) }) {
			found = append(found, l)
		}
	}
	// Facts do not tell a renamed parameter from another one.
	if modelOf(now) == nil && weigh(after) <= weigh(before) {
		return nil
	}
	return found
}

func weigh(leaks []leak) (n int) {
	for _, l := range leaks {
		if n++; !l.Content {
			n++
		}
	}
	return n
}

// formerName returns what a parameter of now is called in old.
func formerName(old, now *function, param string) (name string, existed bool) {
	if modelOf(now) == nil {
		return param, true
	}
	was, is := modelOf(old).Decl, modelOf(now).Decl
	isParam := func(p source.Param) bool { return p.Name == param }
	sameTypes := was.Signature() == is.Signature()
	if i := slices.IndexFunc(is.Params, isParam); i >= 0 && sameTypes && len(was.Params) == len(is.Params) {
		return was.Params[i].Name, true
	}
	return param, sameTypes || slices.ContainsFunc(was.Params, isParam)
}
