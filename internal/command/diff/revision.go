package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/host/revision"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A build is one side, compiled.
type build struct {
	*driver.Build
	// label names it for the reader, and its paths are relative to dir.
	label, dir string
	named      []*program.Unit
	// states say how its packages stand to those of the other side.
	states map[*program.Unit]state
}

// A state says how a package differs on the other side.
type state struct {
	// edited says that its source does, and recompiled that its archive does.
	edited, recompiled bool
	// belowEdited says that it imports, at any depth, an edited package that is not compared.
	belowEdited bool
}

// CompareRevision returns what changed from a revision to the working tree.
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
		for _, warning := range copied.Warnings {
			fmt.Fprintln(load.Stderr, "gcgate:", format.EscapeText(warning))
		}
		return nil, fmt.Errorf("at %s: %w", rev.Name, err)
	}
	return compareBuilds(old, now, opts)
}

func compile(ctx context.Context, label string, load driver.Options) (*driver.Session, *build, error) {
	session, built, err := driver.Load(ctx, load)
	if err != nil {
		return nil, nil, err
	}
	named, err := built.Named()
	return session, &build{built, label, load.Dir, named, map[*program.Unit]state{}}, err
}

func compileCopy(ctx context.Context, label string, load driver.Options, copied *revision.Copy, w *workspace.Workspace) (*build, error) {
	if len(load.Patterns) > 0 {
		if load.Patterns = patternsIn(w, copied, load.Patterns); len(load.Patterns) == 0 {
			return nil, errors.New("nothing to compare: the packages did not exist")
		}
	}
	if load.Dir, load.GOWORK = copied.Dir, copied.GOWORK; copied.Overlay != "" {
		load.BuildFlags = append(slices.Clip(load.BuildFlags), "-overlay="+copied.Overlay)
	}
	_, old, err := compile(ctx, label, load)
	return old, err
}

// patternsIn returns the patterns for the copy, without those of packages that
// came later, which the go command would refuse.
func patternsIn(w *workspace.Workspace, copied *revision.Copy, patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, text := range patterns {
		if filepath.IsAbs(text) {
			patterns[i] = "./" + relative(copied.Dir, copied.Path(text))
		}
	}
	return slices.DeleteFunc(patterns, func(text string) bool {
		pattern, err := policy.NewPattern(text, 0)
		if err != nil || strings.HasSuffix(text, ".go") {
			return false
		} else if pattern.Relative {
			return !copied.Holds(pattern.Base(), pattern.Wild())
		}
		pkg := w.Locate(text)
		return pkg != nil && !copied.Holds(pkg.Dir, false)
	})
}

func compareBuilds(old, now *build, opts Options) (report *Report, err error) {
	var extra output.Need
	for _, kind := range opts.FailOn {
		extra |= program.Kind(kind).Needs()
	}
	relate(old, now)
	// The compiler prints messages on one core, so both sides can run it at once.
	var fetching errgroup.Group
	fetching.Go(func() error { return old.fetchFirst(extra) })
	if err := errors.Join(now.fetchFirst(extra), fetching.Wait()); err != nil {
		return nil, err
	}
	var inner error
	outer := old.Settle(func(before *program.Program) {
		inner = now.Settle(func(after *program.Program) {
			var oldSnapshot *snapshot
			var listing errgroup.Group
			listing.Go(func() error {
				oldSnapshot, _ = old.snapshot(before)
				return nil
			})
			newSnapshot, skipped := now.snapshot(after)
			if _ = listing.Wait(); before.AwaitsCode() || after.AwaitsCode() {
				report, err = nil, errors.New("the compiler's listing could not be had")
			} else if report, err = compareSnapshots(oldSnapshot, newSnapshot, opts); err == nil {
				report.Summary.Skipped = skipped
			}
			for _, kind := range opts.FailOn {
				if len(now.named) > 0 && !after.Package(now.named[0]).Shows(program.Kind(kind)) {
					err = fmt.Errorf("-fail-on: gcgate cannot find sites of the kind %s in code for %s", kind, newSnapshot.GOARCH)
				}
			}
		})
	})
	if outer != nil {
		return nil, fmt.Errorf("at %s: %w", old.label, outer)
	} else if inner != nil {
		return nil, inner
	}
	return report, err
}

// fetchFirst gets messages where costs and leaks are likely to differ, and extra where code does.
func (b *build) fetchFirst(extra output.Need) error {
	return b.Settle(func(p *program.Program) {
		for _, u := range b.named {
			if s := b.states[u]; s.recompiled && (s.edited || s.belowEdited) {
				p.Package(u).Want(output.Messages | extra)
			} else if s.recompiled {
				p.Package(u).Want(extra)
			}
		}
	})
}

// relate sets the states of both sides. Files that are the same are parsed once.
func relate(old, now *build) {
	before := map[string]*driver.Package{}
	for _, p := range old.Packages {
		before[p.ID], old.states[p.Unit] = p, state{edited: true, recompiled: true}
	}
	for _, p := range now.Packages {
		s, was := state{edited: true, recompiled: true}, before[p.ID]
		if was != nil {
			s.recompiled = was.ContentID() != p.ContentID()
			if s.edited = false; s.recompiled || p.Main {
				s.edited = !shareFiles(&was.Source, &p.Source) && s.recompiled
			} else if was.Dir == p.Dir {
				was.Source.Files = p.Source.Files
			}
		}
		s.belowEdited = slices.ContainsFunc(p.Imports, func(u *program.Unit) bool {
			below := now.states[u]
			return below.belowEdited || below.edited && before[u.ID] != nil && !slices.Contains(now.named, u)
		})
		if now.states[p.Unit] = s; was != nil {
			old.states[was.Unit] = s
		}
	}
}

// shareFiles reports whether all the files are the same.
func shareFiles(old, now *source.Package) (same bool) {
	same = len(old.Files) == len(now.Files)
	byName := map[string]*source.File{}
	for _, f := range now.Files {
		byName[filepath.Base(f.Path)] = f
	}
	for i, was := range old.Files {
		is := byName[filepath.Base(was.Path)]
		if is == nil || !hasSameText(was, is) {
			same = false
		} else if is.Path == was.Path {
			old.Files[i] = is
		}
	}
	return same
}

func hasSameText(a, b *source.File) bool {
	x, errA := a.Read()
	y, errB := b.Read()
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
