package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// fetch sets the evidence of the units, from the memo or else from the compiler.
func (b *Build) fetch(ctx context.Context, requests []program.Request) error {
	needs := map[*program.Unit]output.Need{}
	for _, r := range requests {
		needs[r.Unit] = r.Need
	}
	memo, err := b.session.openMemo()
	if err != nil {
		return err
	}
	// The need is in the key, so that no output depends on what earlier runs have asked for.
	key := func(p *Package) string { return fmt.Sprint(p.listed.BuildID, " ", needs[p.Unit]) }
	orders := map[*Package]capture.Order{}
	for _, p := range b.Packages {
		if need := needs[p.Unit]; need != 0 {
			if evidence, err := output.Decode(memo.get(key(p))); err == nil {
				p.Evidence = evidence
			} else {
				orders[p] = capture.Order{Need: need}
			}
		}
	}
	if len(orders) > 0 {
		defer memo.trim()
	}
	return b.order(ctx, orders, func(p *Package, data []byte) (err error) {
		if p.Evidence, err = output.Decode(data); err == nil {
			memo.put(key(p), data)
		}
		return err
	})
}

// order has the go command compile packages through the wrapper, and passes on what that answers.
func (b *Build) order(ctx context.Context, orders map[*Package]capture.Order, accept func(*Package, []byte) error) error {
	s, missing := b.session, slices.DeleteFunc(slices.Clone(b.Packages), func(p *Package) bool {
		_, ordered := orders[p]
		return !ordered
	})
	if len(missing) == 0 {
		return nil
	}
	defer s.showGoOutput()
	s.opts.Progress("asking the compiler about " + wording.Quantity(len(missing), "package", "packages"))
	temp, err := os.MkdirTemp(s.env.GOTMPDIR, "gcgate-")
	if err == nil {
		temp, err = filepath.Abs(temp)
	}
	if err != nil {
		return fmt.Errorf("making a temporary folder: %w", err)
	}
	defer removeTemp(temp)
	folder := capture.Folder(temp)
	for _, batch := range b.batches(missing) {
		if err := b.compileAgain(ctx, folder, batch, orders); err != nil {
			return err
		}
	}
	for _, p := range missing {
		data, err := folder.Answer(p.ID)
		if err != nil {
			return fmt.Errorf("the go command did not compile %s through gcgate: %w", p.ID, err)
		}
		if err := s.checkUnchanged(p); err != nil {
			return err
		}
		if err := accept(p, data); err != nil {
			return fmt.Errorf("reading what the compiler said of %s: %w", p.ID, err)
		}
	}
	return nil
}

// A batch holds the user's -gcflags for some packages, by their patterns.
type batch map[string]string

// batches splits the packages so that each command line fits on Windows.
func (b *Build) batches(packages []*Package) []batch {
	const room, perFlag = 20_000, 50
	batches, seen, used := []batch{{}}, map[string]bool{}, 0
	for _, p := range packages {
		pattern, flags := p.gcflagsPattern(b.session.Workspace.Cwd), b.session.gcflagsFor(p)
		if seen[pattern] {
			continue
		}
		size := len(pattern) + len(p.Path) + len(flags) + perFlag
		if used += size; used > room {
			batches, used = append(batches, batch{}), size
		}
		seen[pattern], batches[len(batches)-1][pattern] = true, flags
	}
	return batches
}

func (b *Build) compileAgain(ctx context.Context, folder capture.Folder, marked batch, orders map[*Package]capture.Order) error {
	s := b.session
	var wanted []*Package
	for _, p := range b.Packages {
		if _, ok := marked[p.gcflagsPattern(s.Workspace.Cwd)]; !ok {
			continue
		}
		order, ordered := orders[p]
		if order.Archive, order.BuildID = p.listed.Export, p.listed.BuildID; ordered {
			wanted = append(wanted, p)
		}
		if err := folder.Place(p.ID, order); err != nil {
			return err
		}
	}
	patterns, test := s.patternsFor(wanted)
	flags := []string{"-a=false", "-buildvcs=false", "-json=Export", "-test=" + strconv.FormatBool(test)}
	for _, pattern := range slices.Sorted(maps.Keys(marked)) {
		flags = append(flags, "-gcflags="+pattern+"="+strings.TrimSpace(marked[pattern]+" "+capture.Marker()))
	}
	// A command's cache key holds the last -gcflags, whichever package that is for.
	flags = append(flags, "-gcflags=./gcgate.invalid=")
	wrapper, err := s.wrapperFor(wanted, string(folder))
	if err != nil {
		return err
	}
	err = s.goList(ctx, io.Discard, []string{wrapper, "-capture=" + string(folder)}, flags, patterns)
	// What the user's own flags print has been shown once.
	if err == nil && !s.flags.isOn("x") && !s.flags.isOn("v") {
		s.goOutput.Reset()
	}
	return err
}

// patternsFor names as little as will have the packages compiled as they were.
func (s *Session) patternsFor(packages []*Package) (patterns []string, test bool) {
	// A profile, and -gcflags without a pattern, go by what is named.
	whole := len(s.prepared) > 0 || slices.ContainsFunc(s.gcflags, func(f gcflag) bool { return f.pattern == "" })
	for _, p := range packages {
		path := cmp.Or(p.listed.ForTest, p.Path)
		if whole || path == "command-line-arguments" {
			return s.opts.Patterns, s.opts.Test
		}
		patterns, test = append(patterns, path), test || p.listed.ForTest != ""
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns))), test
}

// checkUnchanged refuses evidence that may be of other source than the archive is.
func (s *Session) checkUnchanged(p *Package) error {
	for _, name := range p.files() {
		// A time in the future comes from another machine's clock.
		if info, err := os.Stat(s.sources.onDisk(name)); err == nil && info.ModTime().After(s.started) && !info.ModTime().After(time.Now()) {
			return fmt.Errorf("%s changed while it was being read: run gcgate again", name)
		}
	}
	return nil
}
