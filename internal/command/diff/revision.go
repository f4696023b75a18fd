package diff

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/revision"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// A build is one side, compiled by the go command.
type build struct {
	compiled *driver.Build
	// label names it in the report, and dir is the folder that its paths are relative to.
	label, dir string
	// named are the packages that are compared.
	named  []*program.Unit
	states map[*program.Unit]packageState
}

// CompareRevision returns what changed from a revision to the working tree.
//
// The working tree is built first, since its go.work and overlay decide how the
// revision can be built. Package revision then makes a copy of that, usually just an
// overlay with the files that differ, so that the two builds share the go command's cache.
func CompareRevision(ctx context.Context, rev *revision.Revision, load driver.Options, opts Options) (*Report, error) {
	load.NoPolicy = true
	session, now, err := compile(ctx, "the working tree", load)
	if err != nil {
		return nil, err
	}
	copied, err := rev.Copy(ctx, session.GOWORK(), !session.HasOverlay())
	if err != nil {
		return nil, err
	}
	defer copied.Remove()
	old, err := compileCopy(ctx, rev.Name, load, copied, session.Workspace)
	if err != nil {
		// The warnings say what the copy lacks, which may be why it does not build.
		for _, warning := range copied.Warnings {
			format.Notice(load.Stderr, "%s", warning)
		}
		return nil, fmt.Errorf("at %s: %w", rev.Name, err)
	}
	return compareBuilds(old, now, opts)
}

func compile(ctx context.Context, label string, load driver.Options) (*driver.Session, *build, error) {
	session, compiled, err := driver.Load(ctx, load)
	if err != nil {
		return nil, nil, err
	}
	named, err := compiled.Named()
	return session, &build{compiled, label, load.Dir, named, map[*program.Unit]packageState{}}, err
}

// compileCopy compiles the copy of a revision with the options of the working tree.
func compileCopy(ctx context.Context, label string, load driver.Options, copied *revision.Copy, w *workspace.Workspace) (*build, error) {
	if len(load.Patterns) > 0 {
		load.Patterns = patternsIn(w, copied, load.Patterns)
		if len(load.Patterns) == 0 {
			return nil, errors.New("nothing to compare: the packages did not exist")
		}
	}
	load.Dir, load.GOWORK = copied.Dir, copied.GOWORK
	if copied.Overlay != "" {
		load.BuildFlags = append(slices.Clip(load.BuildFlags), "-overlay="+copied.Overlay)
	}
	_, old, err := compile(ctx, label, load)
	return old, err
}

// patternsIn returns the package patterns for the copy. It leaves out those of
// packages that were added later, which the go command would refuse.
func patternsIn(w *workspace.Workspace, copied *revision.Copy, patterns []string) (kept []string) {
	cameLater := func(text string) bool {
		pattern, err := policy.NewPattern(text, 0)
		switch {
		case err != nil || strings.HasSuffix(text, ".go"):
			// It is no import path or folder, so the go command has to judge it.
			return false
		case pattern.Relative:
			return !copied.Holds(pattern.Base(), pattern.Wild())
		default:
			pkg := w.Locate(text)
			return pkg != nil && !copied.Holds(pkg.Dir, false)
		}
	}
	for _, text := range patterns {
		if filepath.IsAbs(text) {
			text = "./" + finding.Relative(copied.Dir, copied.Path(text))
		}
		if !cameLater(text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// compareBuilds fetches the evidence that is sure to be needed, and then compares.
func compareBuilds(old, now *build, opts Options) (report *Report, err error) {
	if err := setStates(old, now); err != nil {
		return nil, err
	}
	// The compiler uses only one core when it prints messages, so both sides can run it at once.
	var fetching errgroup.Group
	fetching.Go(func() error { return old.fetchEvidence(opts.FailOn) })
	if err := errors.Join(now.fetchEvidence(opts.FailOn), fetching.Wait()); err != nil {
		return nil, err
	}
	// The comparison can turn out to need more evidence of either side. Settle then
	// fetches it and repeats the comparison, so only the last result counts.
	var newErr error
	oldErr := old.compiled.Settle(func(before *program.Program) {
		newErr = now.compiled.Settle(func(after *program.Program) {
			report, err = comparePrograms(old, now, before, after, opts)
		})
	})
	if oldErr != nil {
		return nil, fmt.Errorf("at %s: %w", old.label, oldErr)
	} else if newErr != nil {
		return nil, newErr
	}
	return report, err
}

// fetchEvidence fetches what the object files do not show, all in one go: the compiler's messages
// where costs and leaks are likely to differ, and a listing if one of the kinds needs it.
func (b *build) fetchEvidence(kinds []Kind) error {
	var forKinds output.Need
	for _, kind := range kinds {
		forKinds |= program.Kind(kind).Needs()
	}
	return b.compiled.Settle(func(p *program.Program) {
		for _, u := range b.named {
			state := b.states[u]
			if state.recompiled && (state.edited || state.importsEdited) {
				p.Package(u).Want(forKinds | output.Messages)
			} else if state.recompiled {
				p.Package(u).Want(forKinds)
			}
		}
	})
}

// comparePrograms compares the models of two builds, with the evidence that they have so far.
func comparePrograms(old, now *build, before, after *program.Program, opts Options) (*Report, error) {
	var oldSnapshot *snapshot
	var group sync.WaitGroup
	group.Go(func() { oldSnapshot = old.snapshot(before) })
	nowSnapshot := now.snapshot(after)
	group.Wait()
	for _, kind := range opts.FailOn {
		if len(now.named) > 0 && !after.Package(now.named[0]).Shows(program.Kind(kind)) {
			return nil, fmt.Errorf("-fail-on: gcgate cannot find sites of the kind %s in code for %s", kind, nowSnapshot.side.GOARCH)
		}
	}
	if before.AwaitsCode() || after.AwaitsCode() {
		return nil, errors.New("the object files could not be read, and the compiler printed no listing")
	}
	return compareSnapshots(oldSnapshot, nowSnapshot, opts)
}
