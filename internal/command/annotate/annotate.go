// Package annotate lays the compiler's decisions over the source of a function.
// Its result is what explain prints and what the HTML report shows, so the two agree.
//
// A command first picks its targets (target.go), and has Build.Settle fetch Evidence
// for their packages. Annotator.Annotate then turns each target into a Func (model.go),
// which is plain data with no reference to the model, and can be written as JSON:
//
//	12 | func (r *Reader) next() byte {
//	13 |     return r.buf[r.pos]
//	   |     ^ bounds: check remains
//
// It works in two passes. The first collects what there is to say of each line: decisions
// (decisions.go), inline costs and profile times. The second reads the source text and
// joins the two. So a decision is still shown if its source cannot be read.
package annotate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// Evidence is what a package needs for its functions to be annotated in full.
const Evidence = output.Messages | output.Listing

// An Annotator annotates the targets of one program.
type Annotator struct {
	// Dir is the absolute folder that file names are relative to.
	Dir string
	// ReadFile reads source by its absolute name.
	ReadFile func(name string) ([]byte, error)
	// Profile, Costs, Copies and Callees are optional. Each adds its figures to the result.
	Profile *hotspots.Profile
	Costs   map[*program.Func]*cost.Breakdown
	Copies  CopyIndex
	Callees map[*program.Func]Callees
	// Messages adds the compiler's own messages to the decisions.
	Messages bool

	// These are of the file that was read last. Targets come in source order, so that is cache enough.
	lastName  string
	lastLines []string
}

// Annotate returns the source of t, with all that is known of each line.
func (a *Annotator) Annotate(t Target) *Func {
	f := &Func{Summary: Summary{Package: t.Home.Path, Name: t.Decl.Name, Shape: t.Shape(), File: finding.Relative(a.Dir, t.Decl.File), Line: t.Decl.Line}}
	lines := lineTable{}
	if fn := t.Func; fn == nil {
		f.Verdict = whyNoCode(t.Decl)
	} else {
		v := fn.Verdict()
		f.Compiled = true
		f.Inlinable, f.Cost, f.Verdict = v.Inlinable, v.Cost, DescribeVerdict(v)
		f.Size, f.Frame, f.Sites = fn.Size(), fn.Frame(), countSites(fn)
		f.Inlined, f.Trees = a.Copies.Of(fn), trees(fn)
		f.Remarks = remarks(fn)
		a.addDecisions(lines, fn)
		a.addCallees(f, lines, fn)
		a.addCosts(f, lines, fn)
	}
	a.addTimes(f, lines, t)
	a.addSource(f, lines, t)
	return f
}

// A lineTable has what is known of each line, before the text is read.
type lineTable map[source.Pos]*Line

func (t lineTable) at(pos source.Pos) *Line {
	pos = pos.WholeLine()
	if t[pos] == nil {
		t[pos] = &Line{Number: pos.Line}
	}
	return t[pos]
}

// otherFile names a file unless it is the one in which d is declared.
func (a *Annotator) otherFile(d *source.Func, file string) string {
	if file == d.File {
		return ""
	}
	return finding.Relative(a.Dir, file)
}

// addCosts adds what each statement contributes to the inline cost.
func (a *Annotator) addCosts(f *Func, lines lineTable, fn *program.Func) {
	breakdown := a.Costs[fn]
	if breakdown == nil {
		return
	}
	for _, s := range breakdown.Statements {
		if at := (source.Pos{File: filepath.ToSlash(s.File), Line: s.From}); s.Cost != 0 {
			f.Spending = append(f.Spending, Share{a.otherFile(fn.Decl, at.File), at.Line, s.Cost})
			lines.at(at).Cost += s.Cost
		}
	}
	if f.Cost > program.InlineBudget {
		f.Advice = breakdown.Advice(program.InlineBudget)
	}
}

// addTimes adds the profile's samples, of the function and of each line.
func (a *Annotator) addTimes(f *Func, lines lineTable, t Target) {
	if a.Profile == nil {
		return
	}
	name := a.Profile.NameFor(t.Home.Path, t.Home.LinkPath, t.Decl.Name, t.Decl.Literal)
	whole := a.Profile.Func(name)
	f.Time = &Time{hotspots.Percent(whole.WithInlined), hotspots.Percent(whole.WithCallees)}
	// Samples fall outside the function if it was edited after the profile was recorded.
	outside := 0.0
	for number, line := range a.Profile.Lines(name, t.Decl.Line) {
		if at := (source.Pos{File: t.Decl.File, Line: number}); t.Decl.Span.Contains(at) {
			lines.at(at).Time = &Time{hotspots.Percent(line.WithInlined), hotspots.Percent(line.WithCallees)}
		} else {
			outside += line.WithInlined
		}
	}
	if outside > 0 {
		f.Remarks = append(f.Remarks, fmt.Sprintf("%.1f%% of the profile is on lines that it no longer has: record a new profile", 100*outside))
	}
	if t.Decl.Generic && whole.WithCallees > 0 {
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

// DescribeVerdict says whether a function inlines and why, in words that follow its name.
func DescribeVerdict(v program.Verdict) string {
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

// remarks returns what a reader must know to make sense of the rest.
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

// read returns the lines of a file in or below dir. A //line comment can name
// any file, and a report is passed around, so none outside the package is read.
func (a *Annotator) read(dir, name string) ([]string, error) {
	if _, inside := host.Within(dir, name); !inside {
		return nil, errors.New("it is outside the package's folder")
	}
	if a.lastName != name {
		data, err := a.ReadFile(filepath.FromSlash(name))
		if err != nil {
			return nil, cmp.Or(errors.Unwrap(err), err) // The remark gives the relative path itself.
		}
		a.lastName, a.lastLines = name, slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")))
	}
	return a.lastLines, nil
}

// text returns those of a run of lines that exist. If the file cannot be read, it adds a remark to f.
func (a *Annotator) text(f *Func, dir string, run source.Lines) (list []Line) {
	lines, err := a.read(dir, run.File)
	if err != nil {
		if remark := "the source in " + finding.Relative(a.Dir, run.File) + " is not shown: " + err.Error(); !slices.Contains(f.Remarks, remark) {
			f.Remarks = append(f.Remarks, remark)
		}
	}
	for number := max(run.From, 1); number <= min(run.To, len(lines)); number++ {
		list = append(list, Line{Number: number, Text: strings.TrimRight(lines[number-1], "\r\n")})
	}
	return list
}

// addSource sets f.Lines to the function's text, joined with the table.
func (a *Annotator) addSource(f *Func, lines lineTable, t Target) {
	add := func(at source.Pos, text string) {
		line := *lines.at(at)
		line.File, line.Text, line.Decisions = a.otherFile(t.Decl, at.File), text, merge(line.Decisions)
		f.Lines = append(f.Lines, line)
		delete(lines, at)
	}
	for _, run := range t.Decl.Span {
		for _, line := range a.text(f, t.Home.Dir, run) {
			add(source.Pos{File: run.File, Line: line.Number}, line.Text)
		}
	}
	// What is left is on lines whose source is missing.
	for _, at := range slices.SortedFunc(maps.Keys(lines), source.Pos.Compare) {
		add(at, "")
	}
}

// StartAt makes f, the listing of t, start at an earlier line, such as a directive in its doc comment.
func (a *Annotator) StartAt(f *Func, t Target, line int) {
	if len(f.Lines) > 0 {
		f.Lines = append(a.text(f, t.Home.Dir, source.Lines{File: t.Decl.File, From: line, To: f.Lines[0].Number - 1}), f.Lines...)
	}
}

// Excerpt returns the plain lines around a place that is in no function.
// If the file must not be shown, it returns just that line's number.
func (a *Annotator) Excerpt(at source.Pos, mayShow bool) *Func {
	const reach = 8
	f := &Func{Summary: Summary{File: finding.Relative(a.Dir, at.File), Line: at.Line}}
	dir := "" // No file is inside this folder.
	if mayShow {
		dir = filepath.Dir(at.File)
	}
	f.Lines = a.text(f, dir, source.Lines{File: at.File, From: at.Line - reach, To: at.Line + reach})
	if !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Number == at.Line }) {
		f.Lines = append(f.Lines, Line{Number: at.Line})
	}
	return f
}
