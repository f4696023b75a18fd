package bazel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
)

// rules_go has no -toolexec, and only its builder knows the compiler's command line.
// So the builder is run again with an SDK of links to the real one, in which the
// compiler is this script. The script fails on purpose, to spare the builder the
// rest of its work. GOROOT only decides how messages name the standard library's files.
const compilerScript = `#!/bin/sh
GOROOT="$GCGATE_SDK" "$GCGATE_SELF" bazel ask -o="$GCGATE_REPLAY" -- "$GCGATE_COMPILER" "$@"
exit 1
`

// Ask is what the script runs. It answers the request in dir, given the compiler's command line.
func Ask(ctx context.Context, argv []string, dir string, stdout io.Writer) error {
	call, err := compiler.Parse(ctx, argv[:1], argv[1:], stdout)
	if err != nil {
		return err
	}
	return capture.Folder(dir).Reply(ctx, call)
}

// fetch implements the Fetch of a program.Build, given the compiles of its units.
func (g *graph) fetch(ctx context.Context, compiles map[*program.Unit]*compile, requests []program.Request) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, r := range requests {
		group.Go(func() error {
			answer, err := g.replay(ctx, compiles[r.Unit], capture.Request{Need: r.Need})
			if answer != nil {
				r.Unit.Evidence, err = output.Decode(answer)
			}
			return err
		})
	}
	return group.Wait()
}

// fetchCosts implements the FetchCosts of a program.Build. It passes over the instances of
// another package's generic functions, since it can compile only one package at a time.
func (g *graph) fetchCosts(ctx context.Context, compiles map[*program.Unit]*compile, requests []program.CostRequest) ([]*cost.Breakdown, error) {
	groups, results := host.GroupCosts(requests)
	delete(groups, nil)
	for u, group := range groups {
		// Costs only improve hints, so a failure to get them must not hide the verdict.
		answer, _ := g.replay(ctx, compiles[u], capture.Request{Costs: group.Funcs})
		breakdowns, _ := capture.DecodeCosts(answer)
		group.Fill(breakdowns)
	}
	return results, nil
}

// replay compiles c again, and returns the answer to r. That is nil for a standard
// package that the builder cannot compile alone, whose checks then stay unproven.
func (g *graph) replay(ctx context.Context, c *compile, r capture.Request) ([]byte, error) {
	// The builder reads these, so Bazel has to judge again when they change.
	for _, name := range slices.AppendSeq(slices.Clone(c.Files), maps.Keys(g.byExport)) {
		g.used.Store(name, true)
	}
	if c.Command == nil {
		return nil, nil
	}
	dir, err := host.TempDir("")
	if err != nil {
		return nil, err
	}
	defer host.RemoveTemp(dir)
	compilerPath := []string{"pkg", "tool", runtime.GOOS + "_" + runtime.GOARCH, "compile"}
	sdk := host.Abs(g.root, c.Command.value("-sdk"))
	self, err := os.Executable()
	if err := errors.Join(err, linkAround(sdk, filepath.Join(dir, "sdk"), compilerPath)); err != nil {
		return nil, fmt.Errorf("finding the Go SDK's compiler for %s, the platform of this gcgate: %w", compilerPath[2], err)
	}
	// The last value of a flag wins, so the original's outputs are left alone.
	argv := append(slices.Clone(c.Command.Argv), "-sdk", filepath.Join(dir, "sdk"), "-o", filepath.Join(dir, "out.x"), "-lo", filepath.Join(dir, "out.a"))
	for _, flag := range []string{"-cgoexport", "-cgo_go_srcs"} {
		if c.Command.value(flag) != "" {
			argv = append(argv, flag, "")
		}
	}
	if c.Std {
		// The standard library has a builder of its own, which an importer's judge is not given.
		if user := slices.IndexFunc(g.compiles, func(user *compile) bool { return !user.Std && user.Goroot == c.Goroot }); user >= 0 {
			argv[0] = g.compiles[user].Command.Argv[0]
		}
		flags, err := c.unpack(dir)
		if err != nil {
			return nil, err
		}
		argv = append(argv, flags...)
	}
	if err := capture.Folder(dir).Put(c.Path, r); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = slices.Concat(c.Command.Env, []string{
		"TMPDIR=" + dir, "TOOLEXEC_IMPORTPATH=" + c.Path,
		"GCGATE_SELF=" + self, "GCGATE_REPLAY=" + dir, "GCGATE_SDK=" + sdk, "GCGATE_COMPILER=" + filepath.Join(sdk, filepath.Join(compilerPath...)),
	})
	printed, runErr := cmd.CombinedOutput()
	// The builder always fails, since the script does. Success shows in the answer.
	if answer, err := capture.Folder(dir).Answer(c.Path); err == nil {
		return answer, nil
	}
	if runErr == nil {
		return nil, unsupported("the builder did not use the compiler of -sdk")
	}
	return nil, fmt.Errorf("compiling %s again: %w\n%s", c.Path, runErr, printed)
}

// linkAround mirrors the folder from as to, with symbolic links, except for the file
// at compilerPath, which becomes the script. The folders on that path are real ones.
func linkAround(from, to string, compilerPath []string) error {
	if len(compilerPath) == 0 {
		// A process that starts while the script is open for writing keeps it from running.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		return os.WriteFile(to, []byte(compilerScript), 0o777)
	}
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, os.Mkdir(to, 0o777)); err != nil {
		return err
	}
	for _, e := range entries {
		if e.Name() != compilerPath[0] {
			if err := os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
				return err
			}
		}
	}
	return linkAround(filepath.Join(from, compilerPath[0]), filepath.Join(to, compilerPath[0]), compilerPath[1:])
}
