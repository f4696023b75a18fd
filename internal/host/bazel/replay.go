package bazel

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/gcgate/gcgate/internal/program"
)

// rules_go has no -toolexec. So the builder is given an SDK of links to the real
// one, whose compiler is this script. It fails, since the builder's work is then done.
// GOROOT only decides how messages name the files of the standard library.
const compilerScript = `#!/bin/sh
GOROOT="$GCGATE_SDK" "$GCGATE_SELF" bazel ask -o="$GCGATE_REPLAY" -- "$GCGATE_COMPILER" "$@"
exit 1
`

// A question asks for evidence, or for what the statements of some functions cost.
type question struct {
	Need  output.Need
	Weigh []cost.Func
}

type answer struct {
	Evidence   []byte
	Breakdowns []*cost.Breakdown
}

// Ask is that compiler: it runs argv to answer the question in dir.
func Ask(ctx context.Context, argv []string, dir string, stdout io.Writer) error {
	var q question
	var a answer
	call, err := compiler.Parse(ctx, argv[:1], argv[1:], stdout)
	if err := errors.Join(err, readJSON(os.DirFS(dir), "question", &q)); err != nil {
		return err
	}
	var evidence *output.Evidence
	if q.Weigh != nil {
		a.Breakdowns, err = call.Weigh(ctx, q.Weigh)
	} else if evidence, err = call.Ask(ctx, q.Need); err == nil {
		a.Evidence = evidence.Encode()
	}
	if err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, "answer"), a)
}

// fetch is a Build's Fetch, given the compiles of its units.
func (g *graph) fetch(ctx context.Context, compiles map[*program.Unit]*compile, requests []program.Request) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, r := range requests {
		group.Go(func() error {
			a, err := g.replay(ctx, compiles[r.Unit], question{Need: r.Need})
			if a != nil {
				r.Unit.Evidence, err = output.Decode(a.Evidence)
			}
			return err
		})
	}
	return group.Wait()
}

// weigh is its Weigh. It passes over the instances of another package's generic functions.
func (g *graph) weigh(ctx context.Context, compiles map[*program.Unit]*compile, requests []program.CostRequest) ([]*cost.Breakdown, error) {
	breakdowns, indexes := make([]*cost.Breakdown, len(requests)), map[*program.Unit][]int{}
	for i, r := range requests {
		if r.Home == r.Compiler {
			indexes[r.Home] = append(indexes[r.Home], i)
		}
	}
	for u, own := range indexes {
		var q question
		for _, i := range own {
			q.Weigh = append(q.Weigh, requests[i].Func)
		}
		// The breakdowns only improve hints, so a failure costs nothing else.
		if a, _ := g.replay(ctx, compiles[u], q); a != nil {
			for k, i := range own {
				breakdowns[i] = a.Breakdowns[k]
			}
		}
	}
	return breakdowns, nil
}

// replay compiles c again. The answer is nil if there is no command for that.
func (g *graph) replay(ctx context.Context, c *compile, q question) (*answer, error) {
	for _, name := range append([]string{exportData}, c.Files...) {
		g.used.Store(name, true)
	}
	original, err := c.command()
	if err != nil || original.Argv == nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gcgate-replay")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	way := []string{"pkg", "tool", runtime.GOOS + "_" + runtime.GOARCH, "compile"}
	sdk, sdkErr := filepath.Abs(original.Argv.value("-sdk"))
	self, selfErr := os.Executable()
	if err := errors.Join(sdkErr, selfErr, linkAround(sdk, filepath.Join(dir, "sdk"), way)); err != nil {
		return nil, fmt.Errorf("finding the Go SDK's compiler for %s, the platform of this gcgate: %w", way[2], err)
	}
	// The last value of a flag wins, so the original's outputs are left alone.
	argv := append(slices.Clone(original.Argv), "-sdk", filepath.Join(dir, "sdk"), "-o", filepath.Join(dir, "out.x"), "-lo", filepath.Join(dir, "out.a"))
	for _, flag := range []string{"-cgoexport", "-cgo_go_srcs"} {
		if original.Argv.value(flag) != "" {
			argv = append(argv, flag, "")
		}
	}
	if c.Std {
		// The standard library has a builder of its own, which is not among the inputs.
		user, err := g.compiles[slices.IndexFunc(g.compiles, func(user *compile) bool { return !user.Std && user.Goroot == c.Goroot })].command()
		if err != nil {
			return nil, err
		}
		argv[0] = user.Argv[0]
		flags, err := c.unpack(dir)
		if argv = append(argv, flags...); err != nil {
			return nil, err
		}
	}
	if err := writeJSON(filepath.Join(dir, "question"), q); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = slices.Concat(original.Env, []string{
		"TMPDIR=" + dir, "GCGATE_SELF=" + self, "GCGATE_REPLAY=" + dir, "GCGATE_SDK=" + sdk, "GCGATE_COMPILER=" + filepath.Join(sdk, filepath.Join(way...)),
	})
	said, runErr := cmd.CombinedOutput()
	if a := new(answer); readJSON(os.DirFS(dir), "answer", a) == nil {
		return a, nil
	} else if runErr == nil {
		return nil, changed("the builder did not use the compiler of -sdk")
	}
	return nil, fmt.Errorf("compiling %s again: %w\n%s", c.Path, runErr, said)
}

// linkAround fills to with links to what is in from, and puts the script at the end of way.
func linkAround(from, to string, way []string) error {
	if len(way) == 0 {
		// A process that starts while the script is open for writing keeps it from running.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		return os.WriteFile(to, []byte(compilerScript), 0o777)
	}
	entries, err := os.ReadDir(from)
	if err = errors.Join(err, os.Mkdir(to, 0o777)); err != nil {
		return err
	}
	for _, e := range entries {
		if e.Name() != way[0] {
			if err := os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
				return err
			}
		}
	}
	return linkAround(filepath.Join(from, way[0]), filepath.Join(to, way[0]), way[1:])
}
