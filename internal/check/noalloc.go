package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

const noalloc = "noalloc"

func init() {
	register(&Check{
		Name: noalloc, OnStatements: true, followsCalls: true, judge: judgeNoAlloc,
		Summary: "neither the function nor anything it calls can allocate",
		Help: "Follows calls through the module, its dependencies and the standard library.\n" +
			"Code that can only end in a panic is spared. A dynamic call is unproven.\n" +
			"Use trust for a callee, or an allow directive for a statement, that you accept.",
		Hint: "let the caller supply the memory; if the allocation is rare, accept it with trust or //gcgate:allow noalloc",
	})
}

func judgeNoAlloc(s *subject) {
	search := s.j.searchFor(s.check, s.rule, s.home)
	for _, c := range s.codes() {
		for _, e := range search.label(c).edges {
			// Where the whole function is judged, a risk in its own closure is
			// reported there, and one in itself need not be reported twice.
			if !slices.Contains(s.codes(), e.to) || s.span != nil || s.rule.InLoops && !e.to.Repeats() {
				s.atSite(e.Site, s.allocation(search, e))
			}
		}
	}
}

// allocation follows a risky call down to its cause.
func (s *subject) allocation(search *search, first *edge) problem {
	p, name := problem{causes: func() []cause { return search.causesOf(first) }}, s.decl.Name
	var chain strings.Builder
	last := first
	for e := first; e != nil; e = search.labels[e.to].worst {
		last = e
		for _, frame := range e.Callees() {
			chain.WriteString(" -> " + s.short(frame.Symbol))
		}
		if e != first {
			p.notes = append(p.notes, Note{s.j.locate(e.Pos), s.short(e.Code.Symbol) + " " + s.describe(e.Site)})
			p.notes = append(p.notes, s.j.inlineNotes(e.Site)...)
		}
		if e.Callee != "" {
			chain.WriteString(" -> " + s.short(e.Callee))
		}
		if e.to == nil {
			break
		}
	}
	if search.riskOf(first) == allocates {
		p.message = name + " can allocate: " + name + chain.String()
		return p
	}
	p.status, p.message = Unproven, "cannot prove that "+name+" does not allocate: "+name+chain.String()
	p.hint = "if you know that it does not allocate, say so with trust or //gcgate:allow noalloc"
	switch {
	case last.to != nil:
		p.message += ", whose listing was not understood"
		p.hint = "upgrade gcgate"
	case last.Callee == "":
		p.message += " " + s.describe(last.Site)
		p.hint = "call a concrete type; " + p.hint
	case last.Role == sym.UnknownRuntime:
		p.message += ", a runtime function that gcgate does not know"
	default:
		p.message += ", whose code gcgate cannot see"
	}
	return p
}
