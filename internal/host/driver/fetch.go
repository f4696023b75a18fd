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

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
)

// fetch sets the evidence of the units, from the memo or else from the compiler.
func (b *Build) fetch(ctx context.Context, requests []program.Request) error {
	s, needs := b.session, map[*program.Unit]output.Need{}
	for _, r := range requests {
		needs[r.Unit] = r.Need
	}
	memo, err := openMemo()
	if err != nil {
		return err
	}
	var missing []*Package
	for _, p := range b.Packages {
		if need := needs[p.Unit]; need != 0 {
			if evidence := memo.get(p.listed.BuildID, need); evidence != nil {
				p.Evidence = evidence
			} else {
				missing = append(missing, p)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	defer s.showGoOutput()
	s.opts.Progress("asking the compiler about " + format.Quantity(len(missing), "package", "packages"))
	temp, err := os.MkdirTemp(s.env.GOTMPDIR, "gcgate-")
	if err == nil {
		temp, err = filepath.Abs(temp)
	}
	if err != nil {
		return fmt.Errorf("making a temporary folder: %w", err)
	}
	defer removeTemp(temp)
	orders := capture.Folder(temp)
	for _, batch := range b.batches(missing) {
		if err := b.compileAgain(ctx, orders, batch, needs); err != nil {
			return err
		}
	}
	for _, p := range missing {
		data, err := orders.Evidence(p.ID)
		if err == nil {
			p.Evidence, err = output.Decode(data)
		}
		if err != nil {
			return fmt.Errorf("the go command did not compile %s through gcgate: %w", p.ID, err)
		}
		if err := s.checkUnchanged(p); err != nil {
			return err
		}
		memo.put(p.listed.BuildID, needs[p.Unit], data)
	}
	memo.trim()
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

func (b *Build) compileAgain(ctx context.Context, orders capture.Folder, marked batch, needs map[*program.Unit]output.Need) error {
	s := b.session
	var wanted []*Package
	for _, p := range b.Packages {
		if _, ok := marked[p.gcflagsPattern(s.Workspace.Cwd)]; !ok {
			continue
		}
		order := capture.Order{Archive: p.listed.Export, BuildID: p.listed.BuildID}
		if !p.Has(needs[p.Unit]) {
			order.Need, wanted = needs[p.Unit], append(wanted, p)
		}
		if err := orders.Place(p.ID, order); err != nil {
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
	err := s.goList(ctx, io.Discard, []string{s.opts.Self, "-capture=" + string(orders)}, flags, patterns)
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
