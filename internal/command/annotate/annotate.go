package annotate

import (
	"fmt"
	"path/filepath"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// Evidence is what a package needs for its functions to be annotated in full.
const Evidence = output.Messages | output.Listing

// An Annotator annotates the subjects of one program.
type Annotator struct {
	// Dir is the absolute folder that file names are relative to.
	Dir string
	// ReadFile reads source by its absolute name.
	ReadFile func(name string) ([]byte, error)
	// Profile, Costs and Copies may be nil.
	Profile *hotspots.Profile
	Costs   map[*program.Func]*cost.Breakdown
	Copies  CopyIndex
	// Messages adds the compiler's own words as notes.
	Messages bool

	// last is the file that was read last: subjects come in source order.
	last sourceFile
}

// Annotate returns s with its source.
func (a *Annotator) Annotate(s Subject) *Func {
	f := &Func{Summary: Summary{Package: s.Home.Path, Name: s.Decl.Name, Shape: s.Shape(), File: a.Relative(s.Decl.File), Line: s.Decl.Line}}
	marks := marks{}
	if fn := s.Func; fn == nil {
		f.Verdict = whyNoCode(s.Decl)
	} else {
		v := fn.Verdict()
		f.Compiled, f.Inlinable, f.Cost, f.Size, f.Frame = true, v.Inlinable, v.Cost, fn.Size(), fn.Frame()
		f.Verdict, f.Remarks, f.Trees, f.Sites, f.Inlined = verdict(v), remarks(fn), trees(fn), countSites(fn), a.Copies.Of(fn)
		a.addNotes(marks, fn)
		a.addCosts(f, marks, fn)
	}
	a.addTimes(f, marks, s)
	a.addLines(f, marks, s)
	return f
}

// Relative returns the name of a file as a Func gives it.
func (a *Annotator) Relative(file string) string {
	if rel, err := filepath.Rel(a.Dir, file); err == nil {
		return filepath.ToSlash(rel)
	}
	return file
}

// otherFile names a file unless it is the one in which d is declared.
func (a *Annotator) otherFile(d *source.Func, file string) string {
	if file == d.File {
		return ""
	}
	return a.Relative(file)
}

func (a *Annotator) addCosts(f *Func, marks marks, fn *program.Func) {
	breakdown := a.Costs[fn]
	if breakdown == nil {
		return
	}
	for _, s := range breakdown.Statements {
		if at := (source.Pos{File: filepath.ToSlash(s.File), Line: s.From}); s.Cost != 0 {
			f.Spending = append(f.Spending, Share{a.otherFile(fn.Decl, at.File), at.Line, s.Cost})
			marks.at(at).cost += s.Cost
		}
	}
	if f.Cost > program.InlineBudget {
		f.Advice = breakdown.Advice(program.InlineBudget)
	}
}

func (a *Annotator) addTimes(f *Func, marks marks, s Subject) {
	if a.Profile == nil {
		return
	}
	name := a.Profile.NameFor(s.Home.Path, s.Home.LinkPath, s.Decl.Name)
	whole := a.Profile.Func(name)
	f.Time = &Time{hotspots.Percent(whole.WithInlined), hotspots.Percent(whole.WithCallees)}
	stray := 0.0
	for number, line := range a.Profile.Lines(name, s.Decl.Line) {
		if at := (source.Pos{File: s.Decl.File, Line: number}); s.Decl.Span.Contains(at) {
			marks.at(at).time = &Time{hotspots.Percent(line.WithInlined), hotspots.Percent(line.WithCallees)}
		} else {
			stray += line.WithInlined
		}
	}
	if stray > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("%.1f%% of the profile is on lines that it no longer has: record a new profile", 100*stray))
	}
	if s.Decl.Generic && whole.WithCallees > 0 {
		f.Remarks = append(f.Remarks, "the times are those of all its shapes together")
	}
}

func whyNoCode(d *source.Func) string {
	switch {
	case d.Bodyless:
		return "has no Go body: it is written in assembly, or linked by name"
	case d.Generic:
		return "has no code: it is generic, and nothing in this build instantiates it"
	default:
		return "has no code: the compiler listed none"
	}
}

func verdict(v program.Verdict) string {
	const budget = program.InlineBudget
	switch {
	case !v.Known():
		return "has no verdict from the inliner"
	case !v.Inlinable && v.Budget > 0:
		return fmt.Sprintf("does not inline: cost %d exceeds budget %d by %d", v.Cost, v.Budget, v.Cost-v.Budget)
	case !v.Inlinable:
		return "does not inline: " + v.Reason
	case v.Cost > budget:
		return fmt.Sprintf("is inlinable only where PGO finds the call hot: cost %d exceeds budget %d by %d", v.Cost, budget, v.Cost-budget)
	default:
		return fmt.Sprintf("is inlinable: cost %d of budget %d, %d to spare", v.Cost, budget, budget-v.Cost)
	}
}

func remarks(fn *program.Func) (list []string) {
	if fn.Package.Path != fn.Home.Path {
		list = append(list, "instantiated in "+fn.Package.Path)
	}
	if fn.Verdict().Big {
		list = append(list, fmt.Sprintf("a big function: it inlines only callees that cost at most %d", program.BigCallerBudget))
	}
	if gap, ok := fn.Gap(facts.GapListing, facts.GapLines, facts.GapMessage); ok {
		list = append(list, "may be incomplete: the output of "+fn.Package.Toolchain().Version+" was not understood: "+gap.Text)
	}
	return list
}
