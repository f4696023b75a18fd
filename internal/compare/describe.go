package compare

import (
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// A Line is a line of a function. Decl is nil if there is no such line.
type Line struct {
	Decl *source.Func
	source.Pos
}

// Text returns the code on the line, shortened if it is very long.
func (l Line) Text() string {
	if l.Decl == nil {
		return ""
	}
	return wording.Clip(l.Decl.TextAt(l.Pos), 100)
}

// String returns the text after the name of its function.
func (l Line) String() string {
	if l.Decl == nil {
		return ""
	}
	return l.Decl.Name + ": " + l.Text()
}

// LinesOf returns the line of s in its own function, and the innermost one in a
// function of the main module that was inlined there. It reads only the object
// file's positions, since the compiler's messages can move a site.
func LinesOf(s *program.Site) (own, inlined Line) {
	// The compiler can let append fill a buffer on the stack, and move that to the heap
	// on a later line. The move is then known by the line of the append.
	if s.Role == sym.Grows {
		if i := slices.IndexFunc(s.Code.Sites(), func(other *program.Site) bool { return sym.MovesAppended(s.Callee, other.Callee) }); i >= 0 {
			s = s.Code.Sites()[i]
		}
	}
	own.Decl, _ = s.Code.Decl()
	for _, frame := range slices.Backward(s.Stack) {
		if frame.Own {
			own.Pos = frame.Pos
			break
		}
		if home := s.Code.Package.Lookup(sym.Package(frame.Symbol)); inlined.Decl == nil && home != nil && home.Main {
			inlined.Decl, _ = frame.Decl()
			inlined.Pos = frame.Pos
		}
	}
	return own, inlined
}

// Describe returns what s is recognised by. The caller gives the frequency, which may be that of a call chain.
func Describe(s *program.Site, frequency program.Frequency) Site {
	own, inlined := LinesOf(s)
	site := Site{Frequency: frequency, Text: own.Text(), Via: inlined.String(), Count: 1, Allocator: s.Kind == program.Alloc}
	if site.Via == "" && s.Kind == program.Call && sym.IsWritten(s.Callee) && !sym.IsClosure(s.Callee) {
		site.Via = sym.ShortName(s.Callee, s.Code.Package.LinkPath)
	}
	return site
}

// Through returns how often a site in a callee runs in one call of the caller, given the frequency of the
// call and that of the site in the callee. A loop on either level repeats it, unless the other is cold.
func Through(call, site program.Frequency) program.Frequency {
	if min(call, site) != program.Cold && max(call, site) == program.Loop {
		return program.Loop
	}
	return min(call, site)
}
