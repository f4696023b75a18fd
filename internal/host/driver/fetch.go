package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// fetch implements the Fetch of a program.Build. It takes evidence from the cache, or else from the compiler.
func (b *Build) fetch(ctx context.Context, requests []program.Request) error {
	needs := map[*program.Unit]output.Need{}
	for _, r := range requests {
		needs[r.Unit] = r.Need
	}
	cache, err := b.session.openCache()
	if err != nil {
		return err
	}
	// The need is in the key, so that no output depends on what earlier runs have asked for.
	key := func(p *Package) string { return fmt.Sprint(p.listed.BuildID, " ", needs[p.Unit]) }
	missing := map[*Package]capture.Request{}
	for _, p := range b.Packages {
		if needs[p.Unit] == 0 {
			continue
		}
		// An entry that does not decode is as good as none.
		if evidence, err := output.Decode(cache.get(key(p))); err == nil {
			p.Evidence = evidence
		} else {
			missing[p] = capture.Request{Need: needs[p.Unit]}
		}
	}
	if len(missing) > 0 {
		defer cache.trim()
	}
	return b.recompile(ctx, missing, func(p *Package, data []byte) (err error) {
		p.Evidence, err = output.Decode(data)
		if err == nil {
			cache.put(key(p), data)
		}
		return err
	})
}

// recompile has the go command compile packages again through the wrapper, and
// calls accept with the answer to each request.
func (b *Build) recompile(ctx context.Context, requests map[*Package]capture.Request, accept func(*Package, []byte) error) error {
	if len(requests) == 0 {
		return nil
	}
	s := b.session
	defer s.showGoOutput()
	s.opts.Progress("asking the compiler about " + wording.Quantity(len(requests), "package", "packages"))
	temp, err := host.TempDir(s.env.GOTMPDIR)
	if err != nil {
		return err
	}
	defer host.RemoveTemp(temp)
	folder := capture.Folder(temp)
	dirs := map[string]bool{}
	for p := range requests {
		dirs[p.Dir] = true
	}
	var wanted []*Package
	for _, p := range b.Packages {
		r, ok := requests[p]
		if ok {
			wanted = append(wanted, p)
		}
		// A marker reaches every variant of a package, so each is told where its archive is.
		if dirs[p.Dir] {
			r.Archive, r.BuildID = p.listed.Export, p.listed.BuildID
			if err := folder.Put(p.ID, r); err != nil {
				return err
			}
		}
	}
	for _, batch := range s.batches(wanted) {
		if err := s.compileMarked(ctx, folder, batch); err != nil {
			return err
		}
	}
	for _, p := range wanted {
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

// batches splits the packages so that each command line fits on Windows.
// The variants of a package share one -gcflags, so they stay in one batch.
func (s *Session) batches(packages []*Package) [][]*Package {
	const room, perFlag = 20_000, 50
	batches := [][]*Package{nil}
	batchOf := map[string]int{}
	used := 0
	for _, p := range packages {
		pattern := p.gcflagsPattern(s.Workspace.Cwd)
		if _, seen := batchOf[pattern]; !seen {
			size := len(pattern) + len(p.Path) + len(s.gcflagsFor(p)) + perFlag
			if used > 0 && used+size > room {
				batches = append(batches, nil)
				used = 0
			}
			used += size
			batchOf[pattern] = len(batches) - 1
		}
		batches[batchOf[pattern]] = append(batches[batchOf[pattern]], p)
	}
	return batches
}

// compileMarked runs the go command with a marker on each of the packages, and gcgate as its wrapper.
func (s *Session) compileMarked(ctx context.Context, folder capture.Folder, packages []*Package) error {
	patterns, test := s.patternsFor(packages)
	flags := []string{"-a=false", "-buildvcs=false", "-json=Export", "-test=" + strconv.FormatBool(test)}
	marker := capture.Marker()
	for _, p := range packages {
		if flag := s.addGcflags(p, marker); !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	// The cache key of a main package holds the last -gcflags, whichever package
	// that is for. This one matches nothing, and keeps the random marker out of the key.
	flags = append(flags, "-gcflags=./gcgate.invalid=")
	wrapper, err := s.wrapperFor(packages, string(folder))
	if err != nil {
		return err
	}
	err = s.goList(ctx, io.Discard, []string{wrapper, "-capture=" + string(folder)}, flags, patterns)
	// The first compile has already shown what the user's own -gcflags print.
	if err == nil && !s.flags.isOn("x") && !s.flags.isOn("v") {
		s.goOutput.Reset()
	}
	return err
}

// patternsFor returns the fewest patterns under which the go command compiles the
// packages as it did the first time, and whether that takes -test.
func (s *Session) patternsFor(packages []*Package) (patterns []string, test bool) {
	// A PGO profile, and -gcflags without a pattern, depend on which packages are named.
	whole := len(s.prepared) > 0 || slices.ContainsFunc(s.gcflags, func(f gcflag) bool { return f.pattern == "" })
	for _, p := range packages {
		path := cmp.Or(p.listed.ForTest, p.Path)
		if whole || path == "command-line-arguments" {
			return s.opts.Patterns, s.opts.Test
		}
		patterns = append(patterns, path)
		test = test || p.listed.ForTest != ""
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns))), test
}

// checkUnchanged fails if a file of p was edited during the run, since the
// evidence could then be of other source than the archive.
func (s *Session) checkUnchanged(p *Package) error {
	for _, name := range p.listed.files() {
		// A time in the future comes from another machine's clock.
		if info, err := os.Stat(s.sources.onDisk(name)); err == nil && info.ModTime().After(s.started) && !info.ModTime().After(time.Now()) {
			return fmt.Errorf("%s changed while it was being read: run gcgate again", name)
		}
	}
	return nil
}
