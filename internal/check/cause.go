package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// This file words what a search has found.

// An account tells of the faults below a call: each one in the user's code, and each
// call out of that code that leads to any.
type account struct {
	count int
	notes []finding.Note
	// entries are for trust, and hints are the other advice.
	entries, hints []string
	wishes         []wish
}

// A finding has at most so many notes, so many of them in a row of calls, and so many names in its message.
const mostNotes, mostHops, mostNames = 200, 12, 6

// explain follows a fault of the subject's own code down to its causes.
func (s *subject) explain(search *search, first *fault) problem {
	all := new(account)
	if s.isOpen(search, first) {
		l := search.labels[first.to]
		if l.account == nil {
			l.account = s.accountOf(search, first.to)
		}
		all = l.account
	} else {
		s.addCause(search, all, first, false)
	}
	names, last := s.chain(search, first, nil)
	p := s.word(search.statusOf(first), names, last, all)
	p.causes = func(throughAll bool) []cause { return s.causesOf(search, first, throughAll) }
	p.only = func(sites []*program.Site) problem { return s.explainOnly(search, first, sites) }
	return p
}

// explainOnly is explain for some of the causes below an open call.
func (s *subject) explainOnly(search *search, first *fault, sites []*program.Site) problem {
	all, cameBy := new(account), map[*node]*fault{first.to: first}
	within := map[*fault]*node{}
	var names []string
	var last *fault
	var status finding.Status
	for work := []*node{first.to}; len(work) > 0; work = work[1:] {
		for _, f := range search.labels[work[0]].faults {
			if within[f] = work[0]; s.isOpen(search, f) && cameBy[f.to] == nil {
				cameBy[f.to], work = f, append(work, f.to)
			} else if i := slices.Index(sites, f.Site); i >= 0 && f != first && !s.isOpen(search, f) {
				calls, detour := []*fault{f}, map[*fault]*fault{}
				for call := f; call != first; calls = append(calls, call) {
					detour[cameBy[within[call]]], call = call, cameBy[within[call]]
				}
				for _, call := range slices.Backward(calls[1 : len(calls)-1]) {
					if isWritten(call.to.code.Symbol) && s.j.isUsers(call.Code) {
						all.note(s.notesOf(call.edge, "calls "+s.nameOf(call.to.code.Entry()))...)
					}
				}
				sites = slices.Delete(slices.Clone(sites), i, i+1)
				if s.addCause(search, all, f, true); last == nil {
					names, last = s.chain(search, first, detour)
					status = search.statusOf(f)
				}
			}
		}
	}
	if last == nil {
		return problem{}
	}
	return s.word(status, names, last, all)
}

// word builds the message "F -> g -> h allocates" from the names on the way to the cause last.
func (s *subject) word(status finding.Status, names []string, last *fault, all *account) problem {
	name := s.decl.Name
	p := problem{status: status, notes: slices.Clip(all.notes), wishes: all.wishes, hint: s.advice(all)}
	switch chain := strings.Join(append([]string{name}, names...), " -> "); {
	case last.said != nil:
		p.message = name + " reaches code in which " + last.said.message + ": " + chain
	case p.status == finding.Unproven && names == nil:
		p.message = "cannot prove that " + name + " " + s.promise() + ": it " + s.what(last)
	case p.status == finding.Unproven:
		p.message = "cannot prove that " + name + " " + s.promise() + ": " + chain + " " + s.what(last)
	case names == nil:
		p.message = name + " " + s.check.breach + ": it " + s.what(last)
	default:
		p.message = name + " " + s.check.breach + ": " + chain + " " + s.what(last)
	}
	return p
}

func (s *subject) advice(all *account) string {
	const mostHints = 2
	hints := slices.Clip(all.hints[:min(len(all.hints), mostHints)])
	if all.entries != nil {
		quoted := strings.ReplaceAll(fmt.Sprintf("%q", all.entries), `" "`, `", "`)
		hints = append(hints, fmt.Sprintf("to accept a call, add it to a rule's trust = %s, or put //gcgate:allow %s REASON on it", quoted, s.Check))
	}
	return strings.Join(hints, "; ")
}

func (s *subject) promise() string {
	return cmp.Or(s.check.promise, "keeps "+s.Check+" in all that it calls")
}

// isOpen reports whether the causes below a call are listed one by one. They are
// not in other people's code, unless that is given a callback, nor where the callee has the same findings of its own.
func (s *subject) isOpen(search *search, f *fault) bool {
	return f.to != nil && (s.j.isUsers(f.to.code) || f.to.hasCallbacks()) && !s.isJudgedAlike(search, f.to)
}

func (j *judge) isUsers(c *program.Code) bool { return j.isUsersFrame(c.Entry()) }

func (j *judge) isUsersFrame(f program.Frame) bool { return f.Home().Main || j.isConcerned(f.Home()) }

func (s *subject) isJudgedAlike(search *search, n *node) bool {
	fn := n.code.Func()
	return fn != nil && fn.Package == s.pkg && fn.Main == n.code && !fn.Decl.Generic &&
		slices.ContainsFunc(s.j.functionOf(fn.Decl, fn.Home).assertions, func(a *assertion) bool {
			return a.rule == s.rule && a.check == s.check && a.span == nil && a.Limit == s.Limit && (a.rule != s.j.directiveRule || a.Globs == nil && a.Regexps == nil)
		}) && slices.Contains(search.roots(fn.Codes()[:1]), n)
}

// accountOf lists the causes with the calls that lead to them, each of those once.
func (s *subject) accountOf(search *search, top *node) *account {
	all := new(account)
	seen, counted := map[*node]bool{top: true}, map[*program.Site]bool{}
	hops := 0
	var visit func(n *node)
	visit = func(n *node) {
		for _, f := range search.labels[n].faults {
			switch {
			case !s.isOpen(search, f):
				// One site can be reached in several contexts.
				if !counted[f.Site] {
					counted[f.Site], hops = true, 0
					s.addCause(search, all, f, true)
				}
			case !seen[f.to]:
				seen[f.to] = true
				if hops++; hops == mostHops {
					all.note(finding.Note{Message: "and so on"})
				} else if hops < mostHops && isWritten(f.to.code.Symbol) && s.j.isUsers(f.Code) {
					all.note(s.notesOf(f.edge, "calls "+s.nameOf(f.to.code.Entry()))...)
				}
				visit(f.to)
			}
		}
	}
	visit(top)
	if len(all.notes) >= mostNotes {
		all.notes = append(all.notes, finding.Note{Message: fmt.Sprintf("and more: there are %d causes in all", all.count)})
	}
	return all
}

// causesOf returns the faults that a call leads to, so that a baseline does not excuse a new one beside an old one.
// With throughAll it also enters the callees that have the same findings of their own.
func (s *subject) causesOf(search *search, first *fault, throughAll bool) (causes []cause) {
	isOpen := func(f *fault) bool { return s.isOpen(search, f) || throughAll && f.to != nil && s.j.isUsers(f.to.code) }
	if !isOpen(first) {
		return nil
	}
	top := search.labels[first.to]
	if top.causes != nil && !throughAll {
		return top.causes
	}
	// Frequencies only rise, so recursion ends.
	often, order := map[*label]program.Frequency{top: program.Always}, []*label{top}
	for work := []*label{top}; len(work) > 0; work = work[1:] {
		for _, f := range work[0].faults {
			if !isOpen(f) {
				continue
			}
			callee, frequency := search.labels[f.to], compare.Through(often[work[0]], f.frequency())
			before, seen := often[callee]
			if !seen {
				order = append(order, callee)
			}
			if !seen || frequency > before {
				often[callee], work = frequency, append(work, callee)
			}
		}
	}
	for _, l := range order {
		for _, f := range l.faults {
			if !isOpen(f) {
				causes = append(causes, cause{f.Site, compare.Through(often[l], f.frequency()), search.statusOf(f) == finding.Unproven})
			}
		}
	}
	if !throughAll {
		top.causes = causes
	}
	return causes
}

func (c *account) note(notes ...finding.Note) {
	for _, note := range notes {
		// Only messages give a column, and not to every site of a line.
		if len(c.notes) < mostNotes && !slices.ContainsFunc(c.notes, func(other finding.Note) bool {
			return other.Line == note.Line && other.Message == note.Message && other.File == note.File
		}) {
			c.notes = append(c.notes, note)
		}
	}
}

// addCause adds a fault at which a chain ends. It has a note of its own if it is below the finding.
func (s *subject) addCause(search *search, all *account, f *fault, below bool) {
	all.count++
	if len(all.notes) >= mostNotes {
		return
	}
	last, foreign := search.cause(f), s.firstForeign(f)
	if what := s.what(last); below {
		if foreign != "" {
			what = "calls " + s.short(foreign) + ", which " + what
		} else if f.to != nil {
			what = "calls " + s.nameOf(f.to.code.Entry()) + ", which " + what
		}
		notes := s.notesOf(f.edge, what)
		if f.said != nil {
			notes[len(notes)-1].Message = f.said.message
		}
		all.note(notes...)
	}
	var hint, entry string
	switch {
	case f.said != nil:
		all.note(f.said.notes...)
		hint, all.wishes = f.said.hint, append(all.wishes, f.said.wishes...)
	case last.doubt != nil && last.doubt.entry != "" && (foreign == "" || last.stop.Callee.Kind == flow.Named && last == f):
		entry = last.doubt.entry
	case foreign != "" && (last.loss <= flow.FromUnknown || search.statusOf(f) == finding.Unproven):
		entry = trustEntry(foreign)
	case f.allocates() && f.MayEscape() && f.loss <= flow.NotGrowth && f.Code.Package.Main:
		why := s.whyEscapes(f.Site)
		all.note(why.notes...)
		hint, all.wishes = cmp.Or(why.hint, s.hintFor(search, last)), append(append(all.wishes, wish{f.Code.Package, output.Messages}), why.wishes...)
	default:
		hint = s.hintFor(search, last)
	}
	if hint != "" && !slices.Contains(all.hints, hint) {
		all.hints = append(all.hints, hint)
	}
	if entry != "" && !slices.Contains(all.entries, entry) {
		all.entries = append(all.entries, entry)
	}
}

// firstForeign returns the function by which a fault leaves the user's code, or "".
func (s *subject) firstForeign(f *fault) string {
	if frames := f.Callees(); len(frames) > len(s.usersFrames(f.edge)) && (f.to == nil || !s.j.isUsers(f.to.code)) {
		return frames[len(s.usersFrames(f.edge))].Writer()
	}
	if f.to != nil && !s.j.isUsers(f.to.code) {
		return f.to.code.Entry().Writer()
	}
	return ""
}

// isWritten tells a function or literal from the closures that the compiler makes of a loop's body or a deferred call.
func isWritten(symbol string) bool { return !sym.IsRangeBody(symbol) && !sym.IsDeferWrapper(symbol) }

// notesOf says that the code of an edge does something, at the last of its lines that is the user's.
func (s *subject) notesOf(e *edge, what string) (notes []finding.Note) {
	name, pos := s.nameOf(e.Code.Entry()), e.Pos
	for _, frame := range s.usersFrames(e) {
		if pos.File != "" && name != s.nameOf(frame) {
			notes = append(notes, finding.Note{Location: s.j.locate(pos), Message: name + " inlines " + s.nameOf(frame)})
		}
		name, pos = s.nameOf(frame), frame.Pos
	}
	return append(notes, finding.Note{Location: s.j.locate(pos), Message: name + " " + what})
}

// nameOf names a closure after the function that it is written in, whatever inlining has put in front.
func (s *subject) nameOf(f program.Frame) string {
	if sym.IsClosure(f.Symbol) && isWritten(f.Symbol) {
		return "a closure of " + s.short(f.Writer())
	}
	return s.short(f.Writer())
}

// usersFrames returns the functions that are inlined at an edge, as far as the last that is the user's.
func (s *subject) usersFrames(e *edge) []program.Frame {
	frames := e.Callees()
	for len(frames) > 0 && !s.j.isUsersFrame(frames[len(frames)-1]) {
		frames = frames[:len(frames)-1]
	}
	return frames
}

// chain names the calls from a fault to the worst cause below it, and returns that
// cause. Of each stretch of other people's code it names only the first function.
// detour has the fault to go on with after some calls, in place of the worst.
func (s *subject) chain(search *search, f *fault, detour map[*fault]*fault) (names []string, last *fault) {
	for last = f; detour[last] != nil; {
		last = detour[last]
	}
	last, foreign := search.cause(last), false
	for ; ; f = cmp.Or(detour[f], search.labels[f.to].worst) {
		frames := f.Callees()
		if f.to != nil {
			frames = append(slices.Clip(frames), f.to.code.Entry())
		}
		for _, frame := range frames {
			if users := s.j.isUsersFrame(frame); (users || !foreign) && frame.File != "" {
				names, foreign = append(names, s.nameOf(frame)), !users
			}
		}
		switch names = slices.Compact(names); {
		case f.to == nil || foreign && !f.to.hasCallbacks():
			return names, last
		case len(names) >= mostNames && s.j.isUsers(last.Code) && f.to.code != last.Code:
			return append(names, "…", s.nameOf(last.Code.Entry())), last
		case len(names) >= mostNames && !s.j.isUsers(last.Code):
			return append(names, "…"), last
		}
	}
}

// cause returns the end of the shortest way down from f.
func (s *search) cause(f *fault) *fault {
	if f.to == nil {
		return f
	}
	l := s.labels[f.to]
	if l.cause == nil {
		l.cause = s.cause(l.worst)
	}
	return l.cause
}

// what says what a cause does, after the name of a function.
func (s *subject) what(f *fault) string {
	var text string
	switch {
	case f.said != nil:
		text = "leads to code in which " + f.said.message
	case f.doubt != nil:
		text = f.doubt.what
	case f.stop.Call != nil && f.Kind != program.Alloc || f.stop.Call != nil && flow.WarmsUp(f.stop.Callee):
		return "allocates in " + s.short(symbolOf(f.stop.Callee.Names[0])) + ": " + f.loss.String()
	case f.loss > flow.NotGrowth:
		text = "grows a buffer, but " + f.loss.String()
	default:
		text = describeAllocation(f.Site)
	}
	return text
}

func (s *subject) hintFor(search *search, f *fault) string {
	switch {
	case f.said != nil:
		return f.said.hint
	case f.doubt != nil:
		return f.doubt.hint
	case f.loss == flow.NotPutBack:
		return "put the object back on every path that returns no error, as with defer"
	case f.loss > flow.NotGrowth:
		return "keep the buffer in a field, and store what append returns there: e.buf = append(e.buf[:0], ...); or take it from the caller and return it"
	case f.Role == sym.Grows && search.mode == flow.Every:
		return "if the buffer is kept between calls, require nogarbage in place of noalloc"
	}
	return ""
}

// describeAllocation says what an allocator is called for. The compiler's messages may add its name.
func describeAllocation(site *program.Site) string {
	what := "a value"
	name, _ := sym.RuntimeName(site.Callee)
	switch kind := sym.Kind(site.Callee); {
	case kind == "convT":
		what = "a value to put in an interface"
	case kind == "concat":
		what = "a concatenation"
	case kind == "makeslice":
		what = "a slice"
	case kind == "makechan":
		what = "a channel"
	case kind == "makemap" || kind == "mapassign":
		what = "room in a map"
	case kind == "growslice":
		what = "room for append"
	case strings.HasPrefix(name, "defer"):
		what = "the record of a defer in a loop"
	case name == "newproc":
		what = "a goroutine"
	case strings.Contains(name, "string"):
		what = "a conversion to or from a string"
	}
	return "allocates " + what + " (" + sym.ShortName(site.Callee, "") + ")"
}
