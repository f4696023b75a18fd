package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
)

// This file builds edited copies of the source: for gcgate measure, and to learn inline costs.

// A Change is a way to build that differs from the user's, such as with one function
// rewritten. gcgate measure compares such builds. The user's files are not touched.
type Change struct {
	// Files replaces source, by absolute path.
	Files map[string][]byte
	// Gcflags adds compiler flags, by import path. A package shares them with its tests.
	Gcflags map[string][]string
}

// With compiles the packages of b with a change. The result relies on files in dir.
func (b *Build) With(ctx context.Context, c Change, dir string) (*Build, error) {
	return b.loadChanged(ctx, b.session.opts, c, dir)
}

// loadChanged is With, for other options than those of b.
func (b *Build) loadChanged(ctx context.Context, opts Options, c Change, dir string) (*Build, error) {
	s := b.session
	opts.BuildFlags = slices.Clone(opts.BuildFlags)
	for _, p := range b.Packages {
		if flags := c.Gcflags[p.Path]; flags != nil {
			opts.BuildFlags = append(opts.BuildFlags, s.addGcflags(p, joinQuoted(flags)))
		}
	}
	if len(c.Files) > 0 {
		overlay, err := s.sources.writeOverlay(c.Files, dir)
		if err != nil {
			return nil, err
		}
		opts.BuildFlags = append(opts.BuildFlags, "-overlay="+overlay)
	}
	_, changed, err := Load(ctx, opts)
	return changed, err
}

// writeOverlay writes the files into a new folder in dir. It returns an overlay
// file that puts them in place, on top of the user's own overlay.
func (s *sources) writeOverlay(files map[string][]byte, dir string) (string, error) {
	dir, err := host.TempDir(dir)
	if err != nil {
		return "", err
	}
	replace := maps.Clone(s.overlay)
	for i, name := range slices.Sorted(maps.Keys(files)) {
		copied := filepath.Join(dir, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(copied, files[name], 0o666); err != nil {
			return "", err
		}
		replace[filepath.FromSlash(name)] = copied
	}
	name := filepath.Join(dir, "overlay.json")
	return name, host.WriteJSON(name, host.Overlay{Replace: replace})
}

// UsesPGO reports whether any package is compiled with a profile.
func (b *Build) UsesPGO() bool { return len(b.session.profilesOf(b.Packages)) > 0 }

// Test runs go test with the flags of b, and without the gate. ldflag is added to the user's.
func (b *Build) Test(ctx context.Context, stdout io.Writer, ldflag string, args ...string) error {
	s := b.session
	defer s.showGoOutput()
	// Only the last -ldflags whose pattern matches counts, so ldflag is added to each.
	flags := []string{"-toolexec=" + joinQuoted(s.toolexec), "-a=false", "-json=false", "-vet=off", "-ldflags=" + ldflag}
	for _, value := range s.flags.values["ldflags"] {
		flags = append(flags, "-ldflags="+strings.TrimSpace(value+" "+ldflag))
	}
	return s.runGo(ctx, slices.Concat([]string{"test"}, s.flags.passed, flags, args), stdout)
}

// fetchCosts implements the FetchCosts of a program.Build. It returns what it could get
// along with any error, since costs only improve hints.
func (b *Build) fetchCosts(ctx context.Context, requests []program.CostRequest) ([]*cost.Breakdown, error) {
	groups, results := host.GroupCosts(requests)
	wanted := map[*program.Unit]capture.Request{}
	for u, group := range groups {
		wanted[u] = capture.Request{Costs: group.Funcs}
	}
	err := b.ask(ctx, wanted, func(u *program.Unit, answer []byte) error {
		breakdowns, err := capture.DecodeCosts(answer)
		groups[u].Fill(breakdowns)
		return err
	})
	return results, errors.Join(err, b.weighInstances(ctx, groups[nil]))
}

// weighInstances gets the costs of generic functions that one package declares
// and another compiles.
//
// Package cost works by compiling edited copies of a function. Here the copies
// reach the compiling package only through export data, so both packages are
// built again, with the copies in an overlay.
func (b *Build) weighInstances(ctx context.Context, group host.CostGroup) error {
	files := map[string][]byte{}
	compilers := map[string]bool{}
	byPath := true
	for i, r := range group.Requests {
		// The go command refuses an overlay in the module cache. Package cost passes over an empty Func.
		if _, cached := host.Within(b.session.env.GOMODCACHE, r.Home.Dir); cached {
			group.Funcs[i] = cost.Func{}
			continue
		}
		for _, f := range r.Home.Source.Files {
			src, err := f.Read()
			if err != nil {
				return err
			}
			files[f.Path] = src
		}
		compilers[r.Compiler.ID] = true
		// A variant cannot be named. It is built only through the user's own patterns.
		byPath = byPath && r.Compiler.ID == r.Compiler.Path && r.Compiler.Path != "command-line-arguments"
	}
	if len(compilers) == 0 {
		return nil
	}
	opts := b.session.opts
	if byPath {
		opts.Patterns = slices.Sorted(maps.Keys(compilers))
		opts.Test, opts.Probes = false, false
	}
	dir, err := host.TempDir("")
	if err != nil {
		return err
	}
	defer host.RemoveTemp(dir)
	breakdowns, err := cost.Measure(files, group.Funcs, func(replaced map[string][]byte) (messages []output.Message, err error) {
		changed, err := b.loadChanged(ctx, opts, Change{Files: replaced}, dir)
		if err != nil {
			return nil, err
		}
		units := slices.DeleteFunc(slices.Clone(changed.Units), func(u *program.Unit) bool { return !compilers[u.ID] })
		if err := changed.Require(units, output.Verdicts); err != nil {
			return nil, err
		}
		for _, u := range units {
			messages = append(messages, u.Evidence.Messages...)
		}
		return messages, nil
	})
	group.Fill(breakdowns)
	return err
}
