package diff

import (
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
)

// queries are the two questions that diff shares with the checks: whether an allow
// directive excuses something, and what garbage a function makes.
type queries struct {
	allows  *rules.Set
	garbage checks.GarbageFinder
}

// A garbage is an allocation that the nogarbage check would report, with the calls that lead to it.
type garbage = checks.Garbage

func newQueries(p *program.Program) queries {
	allows := rules.New(p, nil, checks.Specs())
	return queries{allows, checks.NewGarbageFinder(allows)}
}

func (q queries) allowsSite(s *program.Site) bool { return q.allows.AllowsSiteOfKind(s) }

// allowsChange reports whether an allow on fn excuses a change of the kind Inlinable, Leak or Frame.
func (q queries) allowsChange(fn *program.Func, kind Kind) bool {
	traits := map[Kind]rules.Trait{Inlinable: rules.Inlinability, Leak: rules.Leaks, Frame: rules.Frame}
	return q.allows.AllowsTrait(fn, traits[kind])
}

func (q queries) garbageIn(fn *program.Func) []garbage { return q.garbage.In(fn) }
