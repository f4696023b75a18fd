package flow

import (
	"bytes"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/source"
)

// A SteadyState is the buffers that some functions keep in fields and package variables.
//
// One function can keep a buffer warm and another undo that. Called in turn, these two
// allocate for ever, though Push keeps what it grows and Pop calls no allocator:
//
//	func (q *Queue) Push(v int) { q.items = append(q.items, v) }
//	func (q *Queue) Pop()       { q.items = q.items[1:] }
type SteadyState struct {
	w    *World
	kept []keptBase
	// byPlace finds those that depend on a field or variable. byType finds them by their own
	// type, and by the types of the structs that they are in.
	byPlace map[token.Pos][]int
	byType  map[string][]int
	// behindPointers are those that a store to any field of their type may lose.
	behindPointers []int
	seen           map[base]bool
}

type keptBase struct {
	base
	by *Func
}

// A Drop is a store that loses memory which a function of the steady state keeps.
type Drop struct {
	// At is the store, in the function StoredBy. Via is the statement that leads to it, in Func.
	At, Via        source.Pos
	StoredBy, Func decl.Name
	// Place is the field or variable that holds the memory, and KeptBy a function that grows it.
	Place  string
	KeptBy decl.Name
	// Known is false if what is stored could not be followed.
	Known bool
	// LosesOwn says that the store also loses what Func itself may grow.
	LosesOwn bool
}

// NewSteadyState returns one that has no functions yet.
func (w *World) NewSteadyState() *SteadyState {
	return &SteadyState{w: w, byPlace: map[token.Pos][]int{}, byType: map[string][]int{}, seen: map[base]bool{}}
}

// Add adds what a function keeps. The context must come from Func.Root.
func (s *SteadyState) Add(root *Context) {
	sum := root.in.analysed().summary
	for i, b := range sum.bases {
		if root.losses[i].Reason != Kept || b.kind == borrowed || b.buffer.parent.isPassedByValue() {
			continue
		}
		s.add(b.base, root.in.Func)
	}
}

// AddSwaps adds the places with which a function swaps a buffer that is kept, as in
// "e.front, e.back = e.back, e.front". It reports whether there were new ones.
func (s *SteadyState) AddSwaps(root *Context) bool {
	sum, before := root.in.analysed().summary, len(s.kept)
	for _, to := range sum.writes {
		for _, from := range to.value.targets() {
			if from.kind != target || from.parent == to.at || !s.w.isSwapped(sum.exit, from.parent, to.at) {
				continue
			}
			for _, i := range s.byPlace[from.parent.pos] {
				if b := s.kept[i]; b.buffer.parent.pos == from.parent.pos {
					s.add(base{s.w.targetOf(to.at), b.kind, b.typ}, b.by)
				}
			}
		}
	}
	return len(s.kept) > before
}

func (s *SteadyState) add(b base, by *Func) {
	if s.seen[b] || s.w.placeName(b.buffer) == "" {
		return // What is only behind a parameter has no name by which other functions could drop it.
	}
	s.seen[b] = true
	for l := b.buffer; l != nil; l = l.parent {
		if l.kind == field || l.kind == globalRoot {
			s.byPlace[l.pos] = append(s.byPlace[l.pos], len(s.kept))
		}
		if l.kind == field {
			owner := s.w.fields[l.pos].owner
			s.byType[owner] = append(s.byType[owner], len(s.kept))
		}
	}
	for _, typ := range []string{b.typ, anyType} {
		s.byType[typ] = append(s.byType[typ], len(s.kept))
	}
	if isAnywhere(b.buffer.parent) {
		s.behindPointers = append(s.behindPointers, len(s.kept))
	}
	s.kept = append(s.kept, keptBase{b, by})
}

// IsEmpty reports whether nothing is kept, so that nothing can be dropped.
func (s *SteadyState) IsEmpty() bool { return len(s.byPlace) == 0 }

// DropsIn returns the stores of a function, and of all that it calls, that lose what the others keep.
func (s *SteadyState) DropsIn(root *Context) (drops []Drop) {
	for _, d := range s.dropsIn(root.in) {
		d.LosesOwn = slices.ContainsFunc(root.losses, func(own Loss) bool { return own.At == d.At }) || root.in.losesGrowthAt(d.At)
		drops = append(drops, d)
	}
	return drops
}

func (in *Instance) losesGrowthAt(store source.Pos) bool {
	for _, g := range in.analysed().growths {
		if g.loss.At == store {
			return true
		}
	}
	return false
}

func (s *SteadyState) dropsIn(in *Instance) (drops []Drop) {
	w, changes := s.w, in.changes()
	changes.gaveUp = token.NoPos // A callee of which nothing is known is not taken to drop what other functions keep.
	var suspects []int
	for _, store := range changes.all() {
		for l := store.at; l != nil && (l == store.at || store.at.kind == element); l = l.parent {
			suspects = append(suspects, s.byPlace[l.pos]...)
		}
		if strings.HasPrefix(store.typ(), "struct") || isAnywhere(store.at) {
			suspects = append(suspects, s.byType[store.typ()]...)
		}
		if store.at.kind == field {
			suspects = append(suspects, s.behindPointers...)
		}
	}
	slices.Sort(suspects)
	for _, i := range slices.Compact(suspects) {
		b := s.kept[i]
		found := changes.lossOf(b.base)
		// A stale copy is the loss of a growth in the function itself, and is reported at that.
		if found.Reason == Kept || found.Reason == Dropped || found.At.Line == 0 || slices.ContainsFunc(drops, func(d Drop) bool { return d.At == found.At }) {
			continue
		}
		d := w.decls.DeclAt(found.store)
		drops = append(drops, Drop{
			At: found.At, Via: w.line(found.via), StoredBy: decl.Name{Package: d.Package.LinkPath, Local: d.Names[0]}, Func: in.Func.Name,
			Place: w.placeName(b.buffer), KeptBy: b.by.Name, Known: found.Reason != NotShown,
		})
	}
	return drops
}

// placeName returns the last field or variable on the way to a location.
func (w *World) placeName(l *location) string {
	for ; l != nil; l = l.parent {
		if d := w.decls.DeclAt(l.pos); d != nil && l.kind == field {
			return d.Names[0] + "." + w.fields[l.pos].name
		} else if d != nil && l.kind == globalRoot {
			return d.Names[0]
		}
	}
	return ""
}

// MayBeDroppedBy reports whether the text of a function that cannot be analysed names a place that is kept.
func (s *SteadyState) MayBeDroppedBy(text []byte) bool {
	return slices.ContainsFunc(s.kept, func(b keptBase) bool {
		place := s.w.placeName(b.buffer)
		return bytes.Contains(text, []byte(place[strings.LastIndexByte(place, '.')+1:]))
	})
}

// DropsElsewhere returns such stores in the functions of p, without looking into their callees.
// It passes over test files, init functions, and the functions that skip accepts.
func (s *SteadyState) DropsElsewhere(p *decl.Package, skip func(decl.Name) bool) (drops []Drop) {
	for _, d := range s.suspectsIn(p) {
		f, err := s.w.build(d)
		if err != nil || f.blocks == nil || skip(f.Name) {
			continue // The list only says what is assumed, and no verdict depends on it.
		}
		for work := []*Func{f}; len(work) > 0; work = append(work[1:], work[0].inner...) {
			drops = append(drops, s.dropsIn(work[0].instance(given{mode: Warm | alone}))...)
		}
	}
	return drops
}

// suspectsIn returns the functions of p that assign to, or clear, something with the name of a place that is kept.
func (s *SteadyState) suspectsIn(p *decl.Package) (suspects []*decl.Decl) {
	names := map[string]bool{}
	for pos := range s.byPlace {
		d := s.w.decls.DeclAt(pos)
		if d == nil || d.Package != p {
			continue
		}
		names[d.Names[0]] = true
		if info, isField := s.w.fields[pos]; isField {
			names[info.name] = true
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, d := range p.Mentioning("") {
		syntax, isFunc := d.Syntax.(*ast.FuncDecl)
		if isFunc && syntax.Name.Name != "init" && !d.IsTest() && hasSyntax(d, func(n ast.Node) bool { return mayOverwrite(n, names) }) {
			suspects = append(suspects, d)
		}
	}
	return suspects
}

func mayOverwrite(n ast.Node, names map[string]bool) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Tok == token.ASSIGN && slices.ContainsFunc(n.Lhs, func(e ast.Expr) bool {
			_, throughPointer := ast.Unparen(e).(*ast.StarExpr)
			return throughPointer || names[lastName(e)]
		})
	case *ast.CallExpr:
		return lastName(n.Fun) == "clear" && len(n.Args) == 1 && names[lastName(n.Args[0])]
	}
	return false
}

// TooLarge returns the tests after which a pooled object is left to the collector, in the call tree of a root.
func (c *Context) TooLarge() (tests []source.Pos) {
	for _, pos := range c.in.analysed().summary.tooLarge {
		tests = append(tests, c.in.Func.world.line(pos))
	}
	return tests
}
