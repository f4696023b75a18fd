package check

import (
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

const nogarbage = "nogarbage"

func init() {
	register(&Check{
		Name: nogarbage, OnStatements: true, followsCalls: true, onMethods: true, judge: judgeNoGarbage,
		promise: "makes no garbage", breach: "makes garbage",
		Summary: "once its buffers and pools are warm, a call that returns no error allocates nothing",
		Help: "It is what testing.AllocsPerRun(...) == 0 tests, for every input. It is noalloc, but spares:\n" +
			"an append, or a make behind a test of capacity, whose result goes back to the field or caller that it came from;\n" +
			"code from which every path returns a non-nil error, if each caller passes that on;\n" +
			"and refilling a sync.Pool whose objects are put back, and the first run of a sync.Once.",
		Hint: "keep the memory in a field or a sync.Pool, or let the caller supply it; accept a rare allocation with //gcgate:allow nogarbage",
	})
}

var garbageQuestion = question{mode: flow.Successful, ofAllocation: true}

func judgeNoGarbage(s *subject) {
	s.reportFaults(s.search(garbageQuestion, nil))
}

// A Garbage is an allocation that a warm call can make and still return no error.
type Garbage struct {
	// Site is the allocator's call, or the call that leads to it, in the function itself.
	Site *program.Site
	// Chain is the sites from there down to the allocator, in the user's code or not.
	Chain []*program.Site
	// Pos is the last line of the chain that is in the main module.
	Pos source.Pos
	// Message says what is allocated.
	Message string
}

// A GarbageFinder answers for any function what nogarbage would, with no policy.
// Its functions share the work. Allow directives count.
type GarbageFinder struct{ j *judge }

// NewGarbageFinder returns a finder for one round of a program.
func NewGarbageFinder(p *program.Program) GarbageFinder {
	return GarbageFinder{newJudge(Gates{{Policy: new(policy.Policy)}}, p)}
}

// In returns the garbage that fn is seen to make, at most one for each of its
// sites. A call that cannot be followed is none.
func (g GarbageFinder) In(fn *program.Func) (found []Garbage) {
	s := g.j.newSubject(fn.Package, fn.Home, fn.Decl, fn, &assertion{Term: policy.Term{Check: nogarbage}, check: Named(nogarbage), rule: g.j.directiveRule})
	search, seen := s.search(garbageQuestion, nil), map[*program.Site]bool{}
	s.eachFault(search, func(f *fault) {
		if search.statusOf(f) != finding.Violated || seen[f.Site] {
			return
		}
		seen[f.Site] = true
		garbage := Garbage{Site: f.Site, Pos: f.Pos, Message: s.what(search.cause(f))}
		for ; len(garbage.Chain) < mostNotes; f = search.labels[f.to].worst {
			garbage.Chain = append(garbage.Chain, f.Site)
			for _, frame := range slices.Backward(f.Stack) {
				if frame.Home().Main && frame.File != "" {
					garbage.Pos = frame.Pos
					break
				}
			}
			if f.to == nil {
				break
			}
		}
		found = append(found, garbage)
	})
	return found
}
