package advise

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// largeCopy is the size in bytes from which a copy takes more than a few instructions.
const largeCopy = 64

// A loopLine is the sites of one kind on one line of source.
type loopLine struct {
	fn     *function
	number int
	kind   program.Kind
}

// adviseOnLoops advises on the bounds checks and large copies in hot loops.
func (a *adviser) adviseOnLoops(hot []*function) {
	// Inlining and generics compile a line several times. The copy with the most sites counts.
	found := map[loopLine][]*program.Site{}
	for _, f := range hot {
		if !a.hasHotLoop(f) {
			continue
		}
		for _, shape := range f.shapes {
			for line, sites := range a.sitesInLoops(shape) {
				if len(sites) > len(found[line]) {
					found[line] = sites
				}
			}
		}
	}
	for line, sites := range found {
		time := line.fn.lines[line.number]
		if time != nil && line.kind == program.Bounds {
			a.add(line.fn, line.number, line.kind, a.timeOfOwnLine(time), wording.Quantity(len(sites), "bounds check", "bounds checks")+" in a loop",
				"range over the slice, cut it to the length that the loop needs beforehand, or index an array through a mask")
		} else if time != nil {
			a.add(line.fn, line.number, line.kind, a.timeOfOwnLine(time)+timeCopying(time), fmt.Sprintf("a copy of %d bytes in a loop", sites[0].Bytes),
				"use a pointer to the value, or range by index")
		}
	}
}

// sitesInLoops returns the bounds checks and large copies in fn's loops, by the line that the user would edit.
func (a *adviser) sitesInLoops(fn *program.Func) map[loopLine][]*program.Site {
	// Only a listing shows copies. Messages come with it, to save a second compile.
	fn.Package.Want(output.Listing | output.Messages)
	byLine := map[loopLine][]*program.Site{}
	for s := range fn.Sites {
		if isCostly := s.Kind == program.Bounds || s.Kind == program.Copy && s.Bytes >= largeCopy; isCostly && s.InLoop() {
			if line := a.editableLine(s); line.fn != nil {
				byLine[line] = append(byLine[line], s)
			}
		}
	}
	return byLine
}

// hasHotLoop reports whether f is worth a listing: a hot line is in a loop, or inlines a callee that may have one.
func (a *adviser) hasHotLoop(f *function) bool {
	for number, line := range f.lines {
		inlines := slices.ContainsFunc(line.Callees, func(c hotspots.Callee) bool { return c.Inlined })
		if a.isHot(line.WithInlined+timeCopying(line)) && (inlines || f.loopsAt(number)) {
			return true
		}
	}
	return false
}

// editableLine returns the innermost line of a site's inline stack that is in a named package.
func (a *adviser) editableLine(s *program.Site) loopLine {
	for _, frame := range slices.Backward(s.Stack) {
		if d, home := frame.Decl(); d != nil && a.isNamed(home.Path) {
			return loopLine{a.find(a.Profile.NameFor(home.Path, home.LinkPath, d.Name, d.Literal)), frame.Line, s.Kind}
		}
	}
	return loopLine{}
}

// timeOfOwnLine returns the time of a line with what is inlined there, except for
// callees in the named packages. Those get advice on their own lines.
func (a *adviser) timeOfOwnLine(line *hotspots.Line) float64 {
	share := line.Own
	for _, c := range line.Callees {
		if c.Inlined && !a.isNamed(c.Package) {
			share += c.WithInlined
		}
	}
	return share
}

// timeCopying returns the time that a line spends in the runtime's functions for copying.
func timeCopying(line *hotspots.Line) (share float64) {
	for _, c := range line.Callees {
		if sym.CopiesMemory(c.Symbol) {
			share += c.Share
		}
	}
	return share
}
