package advise

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// largeCopy is the size in bytes from which a copy takes more than a few instructions.
const largeCopy = 64

// loops advises on the bounds checks and large copies in hot loops.
func (a *adviser) loops(hot []*function) {
	type place struct {
		f    *function
		line int
		kind program.Kind
	}
	// A line can be compiled into several functions. The one with most sites speaks for it.
	found := map[place][]*program.Site{}
	for _, f := range hot {
		if !a.hasHotLoop(f) {
			continue
		}
		for _, shape := range f.shapes {
			// Only a listing shows copies. Messages come with it, to spare a second compile.
			shape.Package.Want(output.Listing | output.Messages)
			here := map[place][]*program.Site{}
			for s := range shape.Sites {
				if s.Kind != program.Bounds && (s.Kind != program.Copy || s.Bytes < largeCopy) || !s.InLoop() {
					continue
				}
				if writer, line := a.writerOf(s); writer != nil {
					at := place{writer, line, s.Kind}
					here[at] = append(here[at], s)
				}
			}
			for at, sites := range here {
				if len(sites) > len(found[at]) {
					found[at] = sites
				}
			}
		}
	}
	for at, sites := range found {
		switch time := at.f.lines[at.line]; {
		case time == nil:
		case at.kind == program.Bounds:
			a.add(at.f, at.line, at.kind, a.timeOfOwnLine(time), wording.Quantity(len(sites), "bounds check", "bounds checks")+" in a loop",
				"range over the slice, cut it to the length that the loop needs beforehand, or index an array through a mask")
		default:
			a.add(at.f, at.line, at.kind, a.timeOfOwnLine(time)+timeCopying(time), fmt.Sprintf("a copy of %d bytes in a loop", sites[0].Bytes),
				"use a pointer to the value, or range by index")
		}
	}
}

// hasHotLoop reports whether a line of f that may repeat has enough time, judging by source alone.
func (a *adviser) hasHotLoop(f *function) bool {
	for number, line := range f.lines {
		inlines := slices.ContainsFunc(line.Callees, func(c hotspots.Callee) bool { return c.Inlined })
		if a.isHot(line.WithInlined+timeCopying(line)) && (inlines || f.loopsAt(number)) {
			return true
		}
	}
	return false
}

// writerOf returns the innermost line of a site that the user can change.
func (a *adviser) writerOf(s *program.Site) (*function, int) {
	for _, frame := range slices.Backward(s.Stack) {
		if d, home := frame.Decl(); d != nil && a.isNamed(home.Path) {
			return a.find(a.Profile.NameFor(home.Path, home.LinkPath, d.Name)), frame.Line
		}
	}
	return nil, 0
}

// timeOfOwnLine leaves out the inlined callees whose own lines get the advice.
func (a *adviser) timeOfOwnLine(line *hotspots.Line) float64 {
	share := line.Own
	for _, c := range line.Callees {
		if c.Inlined && !a.isNamed(c.Package) {
			share += c.WithInlined
		}
	}
	return share
}

func timeCopying(line *hotspots.Line) (share float64) {
	for _, c := range line.Callees {
		if c.Package == "runtime" && slices.Contains([]string{"memmove", "duffcopy", "typedmemmove", "wbMove"}, c.Func) {
			share += c.Share
		}
	}
	return share
}
