package diff

import (
	"bytes"
	"cmp"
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
	"github.com/gcgate/gcgate/internal/source"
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
	}
	return report, cmp.Or(newErr, err)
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

// A packageState says how a package differs between two builds. It decides how
// much work the package is worth: nothing if it was not recompiled, a look at its
// object file if it was, and a compile for the compiler's messages if it was edited.
type packageState struct {
	// recompiled says that its archive differs, and edited that its source does too.
	recompiled, edited bool
	// importsEdited says that it imports, at any depth, an edited package that is not
	// compared. That can change what its functions do even if their code is the same.
	importsEdited bool
}

// setStates sets the states of the packages of both builds.
func setStates(old, now *build) error {
	// This is also the state of a package that only one side has.
	allNew := packageState{recompiled: true, edited: true}
	oldByID := map[string]*driver.Package{}
	for _, p := range old.compiled.Packages {
		oldByID[p.ID] = p
		old.states[p.Unit] = allNew
	}
	hidesEdit := func(u *program.Unit) bool {
		s := now.states[u]
		return s.importsEdited || s.edited && oldByID[u.ID] != nil && !slices.Contains(now.named, u)
	}
	// The go command lists a package after its imports, so their states are known by then.
	for _, p := range now.compiled.Packages {
		state, was := allNew, oldByID[p.ID]
		state.importsEdited = slices.ContainsFunc(p.Imports, hidesEdit)
		if was != nil {
			state.recompiled = was.ContentID() != p.ContentID()
			state.edited = false
			if state.recompiled || p.Main {
				same, err := shareEqualFiles(&was.Source, &p.Source)
				if err != nil {
					return err
				}
				state.edited = state.recompiled && !same
			} else if was.Dir == p.Dir {
				// It is an unchanged dependency, which need not be read to know that.
				was.Source.Files = p.Source.Files
			}
			old.states[was.Unit] = state
		}
		now.states[p.Unit] = state
	}
	return nil
}

// shareEqualFiles reports whether two packages have the same files with the same
// text. It makes old use now's File for each equal one, so that it is parsed only once.
func shareEqualFiles(old, now *source.Package) (same bool, err error) {
	equal := 0
	for i, oldFile := range old.Files {
		j := slices.IndexFunc(now.Files, func(f *source.File) bool { return filepath.Base(f.Path) == filepath.Base(oldFile.Path) })
		if j < 0 {
			continue
		}
		oldText, oldErr := oldFile.Read()
		newText, newErr := now.Files[j].Read()
		if err := errors.Join(oldErr, newErr); err != nil {
			return false, err
		}
		if bytes.Equal(oldText, newText) {
			equal++
			if oldFile.Path == now.Files[j].Path {
				old.Files[i] = now.Files[j]
			}
		}
	}
	return equal == len(old.Files) && equal == len(now.Files), nil
}
