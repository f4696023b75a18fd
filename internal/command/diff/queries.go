package diff

import (
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/program"
)

// queries are the two questions that diff shares with the checks: whether an allow
// directive excuses something, and what garbage a function makes.
type queries struct {
	allows  check.Allows
	garbage check.GarbageFinder
}

// A garbage is an allocation that the nogarbage check would report, with the calls that lead to it.
type garbage = check.Garbage

func newQueries(p *program.Program) queries {
	return queries{check.AllowsOf(p), check.NewGarbageFinder(p)}
}

func (q queries) allowsSite(s *program.Site) bool { return q.allows.Site(s, s.Kind) }

// allowsChange reports whether an allow on fn excuses a change of the kind Inlinable, Leak or Frame.
func (q queries) allowsChange(fn *program.Func, kind Kind) bool {
	traits := map[Kind]check.Trait{Inlinable: check.Inlinability, Leak: check.Leaks, Frame: check.Frame}
	return q.allows.Func(fn, traits[kind])
}

func (q queries) garbageIn(fn *program.Func) []garbage { return q.garbage.In(fn) }
