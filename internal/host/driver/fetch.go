package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/buildid"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// fetch implements the Fetch of a program.Build.
func (b *Build) fetch(ctx context.Context, requests []program.Request) error {
	needs := map[*program.Unit]capture.Request{}
	for _, r := range requests {
		needs[r.Unit] = capture.Request{Need: r.Need}
	}
	return b.ask(ctx, needs, func(u *program.Unit, answer []byte) error {
		evidence, err := output.Decode(answer)
		if err == nil {
			u.Evidence = evidence
		}
		return err
	})
}

// ask calls accept with the answer to each request. It takes the answer from the
// cache if accept takes that, and otherwise from the compiler. Only an accepted
// answer is cached, so a failure is tried again in the next run. It uses up requests.
func (b *Build) ask(ctx context.Context, requests map[*program.Unit]capture.Request, accept func(*program.Unit, []byte) error) error {
	cache := host.OpenCache()
	self, err := buildid.Self()
	if err != nil {
		return err
	}
	// The build ID covers the source, the flags and the compiler. Messages name the
	// files of the standard library by their full paths, hence GOROOT.
	// The whole request is in the key. An entry that holds more than was asked for
	// would make the output depend on what earlier runs have needed.
	key := func(p *Package) string { return fmt.Sprintln(self, b.GOROOT, p.listed.BuildID, requests[p.Unit]) }
	var missing []*Package
	for _, p := range b.Packages {
		if _, ok := requests[p.Unit]; ok && accept(p.Unit, cache.Get(key(p))) != nil {
			missing = append(missing, p)
		} else {
			delete(requests, p.Unit)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	temp, err := host.TempDir(b.session.env.GOTMPDIR)
	if err != nil {
		return err
	}
	defer host.RemoveTemp(temp)
	folder := capture.Folder(temp)
	for _, group := range byListing(missing) {
		if err := b.recompile(ctx, folder, group, requests); err != nil {
			return err
		}
	}
	var errs []error
	for _, p := range missing {
		answer, err := folder.Answer(p.ID)
		if err != nil {
			return fmt.Errorf("the go command did not compile %s through gcgate: %w", p.ID, err)
		}
		if err := b.session.sources.checkUnchanged(p); err != nil {
			return err
		}
		if err := accept(p.Unit, answer); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", p.ID, err))
		} else {
			cache.Put(key(p), answer)
		}
	}
	return errors.Join(errs...)
}

// recompile has the go command compile the packages again, with gcgate as its
// wrapper, which leaves the answers to their requests in folder.
func (b *Build) recompile(ctx context.Context, folder capture.Folder, packages []*Package, requests map[*program.Unit]capture.Request) error {
	s := b.session
	defer s.showGoOutput()
	s.opts.Progress("asking the compiler about " + wording.Quantity(len(packages), "package", "packages"))
	dirs := map[string]bool{}
	wanted := map[*Package]capture.Request{}
	for _, p := range packages {
		dirs[p.Dir] = true
		wanted[p] = requests[p.Unit]
	}
	for _, p := range b.Packages {
		// A marker reaches every variant of a package. Those that are not wanted
		// get an empty request, which lets the wrapper reuse their archives.
		if r := wanted[p]; dirs[p.Dir] {
			r.Archive, r.BuildID = p.listed.Export, p.listed.BuildID
			if err := folder.Put(p.ID, r); err != nil {
				return err
			}
		}
	}
	for _, batch := range s.batches(packages) {
		if err := s.compileMarked(ctx, folder, batch); err != nil {
			return err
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
	if packages[0].ProbesOnly {
		flags = append(flags, s.probes.flags...)
	}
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
	if packages[0].ProbesOnly {
		return s.probes.patterns, true
	}
	// A PGO profile, and -gcflags without a pattern, depend on which packages are named.
	whole := len(s.prepared) > 0 || s.hasGcflagsWithoutPattern()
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

// wrapperFor returns the executable to put in front of the compiles of packages.
//
// The go command passes long arguments in a file only to a program with the name
// of one of its tools (golang/go#70046), and Windows refuses a long command line.
// So for a package of many files, gcgate runs as "compile" from the folder temp.
func (s *Session) wrapperFor(packages []*Package, temp string) (string, error) {
	const long = 16_000
	hasLongArgs := func(p *Package) bool { return len(strings.Join(p.listed.files(), "")) > long }
	// Another wrapper could not take such a file, and has the same limit under go build.
	if len(s.toolexec) > 0 || !slices.ContainsFunc(packages, hasLongArgs) {
		return s.opts.Self, nil
	}
	name := filepath.Join(temp, "compile.exe")
	if _, err := os.Stat(name); err == nil || os.Link(s.opts.Self, name) == nil {
		return name, nil
	}
	// A hard link cannot lead to another volume, so copy the file.
	data, err := os.ReadFile(s.opts.Self)
	if err != nil {
		return "", err
	}
	return name, os.WriteFile(name, data, 0o777)
}
