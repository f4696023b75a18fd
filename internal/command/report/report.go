// Package report makes one self-contained HTML page of a build.
package report

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/policy"
)

// A Report is what the page shows.
type Report struct {
	// Title names the code, and Target the Go release and platform.
	Title, Target string
	// Result is nil where nothing was asserted.
	Result *policy.Result
	// Funcs name their files as findings do.
	Funcs []*annotate.Func
}

// New judges a build and annotates its named packages. It needs CaptureNamed.
func New(ctx context.Context, session *driver.Session, build *driver.Build) (*Report, error) {
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return nil, errors.New("nothing to report: no package has code to compile; pass -test for those that have only tests")
	}
	first, err := named[0].Load()
	if err != nil {
		return nil, err
	}
	r := &Report{Target: fmt.Sprintf("%s %s/%s", first.Go, first.GOOS, first.GOARCH)}
	if r.Result, err = build.Judge(ctx); errors.Is(err, driver.ErrNothingToCheck) {
		r.Result = nil
	} else if err != nil {
		return nil, err
	}
	var index annotate.Index
	for _, p := range build.Packages {
		if err := index.Add(p.Unit); err != nil {
			return nil, err
		}
	}
	var paths []string
	for _, p := range named {
		paths = append(paths, p.Path)
	}
	r.Title = title(paths)
	annotator := annotate.Annotator{Index: &index, Dir: session.Policy.Dir, ReadFile: session.ReadSource}
	for _, s := range index.Subjects(paths) {
		r.Funcs = append(r.Funcs, annotator.Annotate(s))
	}
	return r, nil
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
