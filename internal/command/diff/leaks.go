package diff

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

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
