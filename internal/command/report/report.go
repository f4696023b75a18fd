// Package report makes one self-contained HTML page of a build.
//
// New judges the build, and annotates every function of the named packages, as explain
// does for one. It then finds a listing for each place that a finding mentions, so that
// every link on the page leads to source (places.go).
//
// The page itself is static: page.html, page.css and page.js. HTML only appends the
// data, as compressed JSON, and the script renders that in the browser.
// So the page works offline, and a large module gives a file that is small enough to pass around.
package report

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed" // The page is static: a template package would slow the start of every wrapper call.
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/judge"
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

// isNearBudget reports whether the page shows what each statement of f costs. That takes
// extra compiles, which are worth it only if an edit could change whether f inlines.
func isNearBudget(f *program.Func) bool { return 60 <= f.Verdict().Cost && f.Verdict().Cost <= 120 }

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
	result, err := build.Judge(ctx)
	var findings []finding.Finding
	switch {
	case errors.Is(err, judge.ErrNothingToCheck):
		result = nil
	case err != nil:
		return nil, err
	default:
		if err := checks.AddCosts(result, build.Build); err != nil {
			warn(err)
		}
		findings = result.Findings
	}

	annotator := &annotate.Annotator{Dir: session.Gates[0].Dir, ReadFile: session.ReadSource, Profile: profile}
	l := &listings{result: result, annotator: annotator, gates: session.Gates, byFile: map[string][]int{}, excerpts: map[source.Pos]int{}}
	var own, all []annotate.Target
	err = build.Settle(func(p *program.Program) {
		l.program = p
		own = annotate.Targets(p, named, func(*source.Func) bool { return true })
		all = slices.Concat(own, l.targetsOutside(named, findings))
		for _, f := range annotate.Compiled(all) {
			f.Package.Want(annotate.Evidence)
		}
	})
	if err != nil {
		return nil, err
	}
	annotator.Copies = annotate.CountCopies(l.program, named)
	annotator.Costs, err = build.Breakdowns(slices.DeleteFunc(annotate.Compiled(all), func(f *program.Func) bool { return !isNearBudget(f) }))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		warn(err)
	}

	t := l.program.Package(named[0]).Toolchain()
	r := &Report{Title: title(named), Target: fmt.Sprintf("%s %s/%s", t.Version, t.GOOS, t.GOARCH), Result: result}
	for _, target := range all {
		l.add(target, annotator.Annotate(target))
	}
	for _, f := range findings {
		r.Findings = append(r.Findings, l.link(f))
	}
	r.Funcs, r.Others = l.funcs[:len(own)], l.funcs[len(own):]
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

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// chunkSize is how many functions share a block of details. The page unpacks a
// block only when one of its functions is opened, so a large report opens fast.
const chunkSize = 128

// An overview is what the page unpacks as it opens.
type overview struct {
	Title     string `json:"title"`
	Target    string `json:"target"`
	Budget    int    `json:"budget"`
	ChunkSize int    `json:"chunkSize"`
	// Summary is nil where nothing was asserted.
	Summary  *finding.Summary   `json:"summary"`
	Skips    []string           `json:"skips,omitempty"`
	Findings []Finding          `json:"findings,omitempty"`
	Funcs    []annotate.Summary `json:"funcs,omitempty"`
	Others   []annotate.Summary `json:"others,omitempty"`
}

// HTML returns the page. Whatever came from the user is in it only as base64,
// which cannot end an element, and the script shows it only as text.
func (r *Report) HTML() ([]byte, error) {
	o := overview{Title: r.Title, Target: r.Target, Budget: program.InlineBudget, ChunkSize: chunkSize}
	if r.Result != nil {
		o.Summary, o.Skips, o.Findings = &r.Result.Summary, r.Result.Skips, r.Findings
	}
	var details []annotate.Detail
	var summaries []annotate.Summary
	for _, f := range slices.Concat(r.Funcs, r.Others) {
		summaries = append(summaries, f.Summary)
		details = append(details, f.Detail)
	}
	o.Funcs, o.Others = summaries[:len(r.Funcs)], summaries[len(r.Funcs):]
	var data bytes.Buffer
	err := writeBlock(&data, "overview", o)
	for i, chunk := range slices.Collect(slices.Chunk(details, chunkSize)) {
		err = errors.Join(err, writeBlock(&data, fmt.Sprint("details-", i), chunk))
	}
	head, body, _ := strings.Cut(markup, "</head>")
	return fmt.Appendf(nil, "%s<style>\n%s</style>\n</head>%s%s<script>\n%s</script>\n", head, style, body, &data, script), err
}

// writeBlock writes an element that holds value as gzipped JSON.
func writeBlock[T overview | []annotate.Detail](page *bytes.Buffer, id string, value T) error {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zip).Encode(value), zip.Close())
	fmt.Fprintf(page, "<script type=\"application/gzip\" id=%q>%s</script>\n", id, base64.StdEncoding.EncodeToString(packed.Bytes()))
	return err
}
