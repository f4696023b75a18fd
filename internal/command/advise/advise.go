// Package advise joins a CPU profile with the compiled code, and ranks the changes that are worth trying.
//
// A profile says where the time goes, but not why. The compiler says what it left in
// the code, but not whether that matters. Advice is given only where the two agree:
//
//   - A line has time in the allocator beneath it (allocations.go).
//   - A hot line in a loop has a bounds check or a large copy (loops.go).
//   - A function is called often, and is a little too costly to inline (inline.go).
//   - An interface call nearly always reaches the same method (dynamic.go).
//
// Each search starts from the profile, and asks for the compiler's messages only in
// the packages where it has found something. So the cost of a run depends on the
// hot code, and not on the size of the module.
//
// An item is ranked by the share of the samples that the change would affect. That is an upper
// bound on the gain. Shares run from 0 to 1 in this package, and are percentages only in the result.
package advise

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// An Item is one change to try.
type Item struct {
	Package string `json:"package"`
	Func    string `json:"func"`
	// File is relative to Request.Dir.
	File string `json:"file"`
	Line int    `json:"line"`
	// Kind is "inline", or a kind of site.
	Kind program.Kind `json:"kind"`
	// Percent is the part of all samples that the change affects.
	Percent float64 `json:"percent"`
	// Message says what costs the time, and Change what to try.
	Message string `json:"message"`
	Change  string `json:"change"`
}

// A Request says what to advise on.
type Request struct {
	Build *program.Build
	// Named are the packages that the user can change.
	Named   []*program.Unit
	Profile *hotspots.Profile
	// Least is the percent of the samples below which code is cold.
	Least float64
	// Dir is the absolute folder that file names are relative to.
	Dir string
}

// A Result is the advice, with the largest share first.
type Result struct {
	Items []Item
	// Covered is the percent of the samples that have a function of the packages in their stack.
	Covered float64
	// Gaps say what could not be advised on, and why.
	Gaps []string
}

// An adviser is the state of one round of Build.Settle.
type adviser struct {
	Request
	program *program.Program
	result  Result
	// packages has all those of the build, and named those of the request, by their names in a profile.
	packages map[string][]*program.Unit
	named    map[string]bool
	// funcs remembers the results of find.
	funcs map[hotspots.Name]*function
}

// New works out the advice.
func New(r Request) (*Result, error) {
	var a *adviser
	var tooCostly []inlineCandidate
	err := r.Build.Settle(func(p *program.Program) {
		a = newAdviser(r, p)
		hot := a.hotFuncs()
		a.adviseOnAllocations()
		a.adviseOnLoops(hot)
		a.adviseOnDynamicCalls(hot)
		tooCostly = a.inlineCandidates(hot)
	})
	if err != nil {
		return nil, err
	}
	// This takes compiles of its own, so it must not be repeated in each round.
	a.adviseOnInlining(tooCostly)
	a.result.Covered = hotspots.Percent(r.Profile.Beneath(a.isNamed))
	slices.SortFunc(a.result.Items, func(x, y Item) int {
		return cmp.Or(cmp.Compare(y.Percent, x.Percent), cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Message, y.Message))
	})
	return &a.result, nil
}

func newAdviser(r Request, p *program.Program) *adviser {
	a := &adviser{Request: r, program: p, packages: map[string][]*program.Unit{}, named: map[string]bool{}, funcs: map[hotspots.Name]*function{}}
	for _, pkg := range p.Packages {
		// A command is "main" in its own profile, and has its import path in that of its tests.
		for _, path := range slices.Compact([]string{pkg.Path, pkg.LinkPath}) {
			a.packages[path] = append(a.packages[path], pkg.Unit)
			a.named[path] = a.named[path] || slices.Contains(r.Named, pkg.Unit)
		}
	}
	return a
}

func (a *adviser) isNamed(path string) bool { return a.named[path] }

func (a *adviser) isHot(share float64) bool { return share > 0 && hotspots.Percent(share) >= a.Least }

// add adds an item, unless it is cold or in a test.
func (a *adviser) add(f *function, line int, kind program.Kind, share float64, message, change string) {
	if a.isHot(share) && !f.decl.Test {
		item := Item{f.home.Path, f.decl.Name, finding.Relative(a.Dir, f.decl.File), line, kind, hotspots.Percent(share), message, change}
		a.result.Items = append(a.result.Items, item)
	}
}

// Formats are those that Write knows.
var Formats = []string{"text", "json", "markdown"}

// Write writes the advice in one of Formats. least is the percent below which code is cold.
func (r *Result) Write(w io.Writer, name string, least float64) error {
	var out format.Page
	summary := fmt.Sprintf("%s at %g%% or more; %.0f%% of the profile is in or beneath these packages", wording.Quantity(len(r.Items), "change", "changes"), least, r.Covered)
	switch name {
	case "json":
		return format.WriteJSON(w, "  ", struct {
			Schema int    `json:"schema"`
			Advice []Item `json:"advice"`
		}{1, append([]Item{}, r.Items...)})
	case "markdown":
		fmt.Fprintf(&out, "### gcgate advise\n\n%s\n", summary)
		if len(r.Items) > 0 {
			out.WriteString("\n| Share | Place | Kind | Advice |\n|---|---|---|---|\n")
		}
		for _, item := range r.Items {
			fmt.Fprintf(&out, "| %.1f%% | %s | %s | %s<br>%s |\n", item.Percent, format.MarkdownCode(fmt.Sprint(item.File, ":", item.Line)), item.Kind,
				format.EscapeMarkdown(item.Func+": "+item.Message), format.EscapeMarkdown(item.Change))
		}
	default:
		for _, item := range r.Items {
			out.Line("%s:%d: %.1f%% %s: %s (%s)", item.File, item.Line, item.Percent, item.Func, item.Message, item.Kind)
			out.Line("    %s", item.Change)
		}
		out.Line("%s", summary)
		if len(r.Items) > 0 {
			out.Line("The gain from a change is less than its share of the profile. gcgate measure tries inlining and bounds checks without an edit.")
		}
	}
	return out.Flush(w)
}
