// Package report makes one self-contained HTML page of a build.
package report

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Report is what the page shows.
type Report struct {
	// Title names the code, and Target the Go release and platform.
	Title, Target string
	// Result is nil where nothing was asserted.
	Result *check.Result
	// Funcs name their files as findings do.
	Funcs []*annotate.Func
}

// New judges a build and annotates its named packages.
func New(ctx context.Context, session *driver.Session, build *driver.Build) (*Report, error) {
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return nil, errors.New("nothing to report: no package has code to compile; pass -test for those that have only tests")
	}
	if err := build.Require(named, output.Messages); err != nil {
		return nil, err
	}
	r := new(Report)
	if r.Result, err = build.Judge(ctx); errors.Is(err, check.ErrNothingToCheck) {
		r.Result = nil
	} else if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range named {
		paths = append(paths, p.Path)
	}
	r.Title = title(paths)
	annotator := annotate.Annotator{Dir: session.Gates[0].Dir, ReadFile: session.ReadSource}
	return r, build.Settle(func(p *program.Program) {
		t := p.Package(named[0]).Toolchain()
		r.Target, r.Funcs = fmt.Sprintf("%s %s/%s", t.Version, t.GOOS, t.GOARCH), nil
		for _, s := range annotate.Subjects(p, named, func(*source.Func) bool { return true }) {
			r.Funcs = append(r.Funcs, annotator.Annotate(s))
		}
	})
}

// title returns the import path that all of paths are at or under.
func title(paths []string) string {
	common := paths[0]
	for _, p := range paths {
		for !strings.HasPrefix(p+"/", common+"/") {
			end := strings.LastIndexByte(common, '/')
			if end < 0 {
				return fmt.Sprintf("%d packages", len(paths))
			}
			common = common[:end]
		}
	}
	return common
}
