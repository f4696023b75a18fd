// Package report makes one self-contained HTML page of a build.
package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Report is what the page shows.
type Report struct {
	// Title names the code, and Target the Go release and platform.
	Title, Target string
	// Result is nil where nothing was asserted.
	Result *finding.Result
	// Findings are those of Result.
	Findings []Finding
	// Funcs are those of the named packages. They name their files as findings do.
	Funcs []*annotate.Func
	// Others show the places of findings that are in none of Funcs.
	Others []*annotate.Func
}

// The costs between which a function's statements are weighed.
const leastWeighed, mostWeighed = 60, 120

// New judges a build and annotates its named packages. profile may be nil. warn is told what is left out.
func New(ctx context.Context, session *driver.Session, build *driver.Build, profile *hotspots.Profile, warn func(error)) (*Report, error) {
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return nil, errors.New("nothing to report: no package has code to compile; pass -test for those that have only tests")
	}
	if err := build.Require(named, annotate.Evidence); err != nil {
		return nil, err
	}
	r := &Report{Title: title(named)}
	var findings []finding.Finding
	if r.Result, err = build.Judge(ctx); errors.Is(err, check.ErrNothingToCheck) {
		r.Result = nil
	} else if err != nil {
		return nil, err
	} else {
		if err := check.AddCosts(r.Result, build.Build); err != nil {
			warn(err)
		}
		findings = r.Result.Findings
	}
	annotator := &annotate.Annotator{Dir: session.Gates[0].Dir, ReadFile: session.ReadSource, Profile: profile}
	places := newPlacer(r, annotator, session.Gates)
	var listed, others []annotate.Subject
	var funcs []*program.Func
	if err := build.Settle(func(p *program.Program) {
		places.program = p
		listed, others = annotate.Subjects(p, named, func(*source.Func) bool { return true }), places.outside(named, findings)
		funcs = annotate.Compiled(slices.Concat(listed, others))
		for _, f := range funcs {
			f.Package.Want(annotate.Evidence)
		}
	}); err != nil {
		return nil, err
	}
	t := places.program.Package(named[0]).Toolchain()
	r.Target, annotator.Copies = fmt.Sprintf("%s %s/%s", t.Version, t.GOOS, t.GOARCH), annotate.CountCopies(places.program, named)
	if annotator.Costs, err = build.Breakdowns(slices.DeleteFunc(funcs, func(f *program.Func) bool {
		return f.Verdict().Cost < leastWeighed || f.Verdict().Cost > mostWeighed
	})); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		warn(err)
	}
	for _, s := range listed {
		places.index(s)
		r.Funcs = append(r.Funcs, annotator.Annotate(s))
	}
	for _, s := range others {
		places.addOther(s, annotator.Annotate(s))
	}
	for _, f := range findings {
		r.Findings = append(r.Findings, places.place(f))
	}
	return r, nil
}

// title returns the import path that all of units are at or under.
func title(units []*program.Unit) string {
	common := units[0].Path
	for _, u := range units {
		for !strings.HasPrefix(u.Path+"/", common+"/") {
			end := strings.LastIndexByte(common, '/')
			if end < 0 {
				return fmt.Sprintf("%d packages", len(units))
			}
			common = common[:end]
		}
	}
	return common
}
