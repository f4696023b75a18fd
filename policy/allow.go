package policy

import (
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// An allow excuses one check in a function, or in span.
type allow struct {
	check *Check
	pos   facts.Pos
	span  facts.Span
	// outcome.judged records that it excused something.
	outcome *outcome
}

// excuses reports whether an allow covers check at pos.
func (f *function) excuses(check *Check, pos facts.Pos) bool {
	if f == nil {
		return false
	}
	excused := false
	for _, a := range f.allows {
		if a.check == check && (a.span == nil || a.span.Contains(pos)) {
			excused, a.outcome.judged = true, true
		}
	}
	return excused
}

// excused reports whether an allow covers the site in f, or in a function that was inlined there.
func (j *judge) excused(u *unit, f *function, check *Check, site facts.Site) bool {
	excused := f.excuses(check, site.Pos)
	for _, frame := range site.Stack {
		excused = frame.Own && f.excuses(check, frame.Pos) || excused
	}
	for _, frame := range site.Callees() {
		excused = j.writerOf(u, frame).excuses(check, frame.Pos) || excused
	}
	return excused
}

// writerOf returns the function in which inlined code is written, if it can have an allow.
func (j *judge) writerOf(from *unit, frame facts.Frame) *function {
	if pkg, _ := sym.Split(frame.Func); j.isConcerned(j.lookup(from, pkg)) {
		if f := j.functionOf(from, frame.Func, frame.Pos); f != nil {
			return f
		}
	}
	if !sym.IsClosure(frame.Func) {
		return nil
	}
	// The copy of a closure may not name the package that it came from.
	for _, f := range j.allowing() {
		if f.Span.Contains(frame.Pos) && sym.IsWrittenIn(frame.Func, "p."+f.Name) {
			return f
		}
	}
	return nil
}

// allowing returns the functions that have an allow.
func (j *judge) allowing() []*function {
	if j.withAllows == nil {
		j.withAllows = []*function{}
		for _, u := range j.units {
			if u.Directives {
				j.withAllows = append(j.withAllows, slices.DeleteFunc(slices.Clone(j.obligationsOf(u).funcs), func(f *function) bool { return f.allows == nil })...)
			}
		}
	}
	return j.withAllows
}
