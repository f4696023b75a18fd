package toolexec

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A gate judges one package as it is compiled.
type gate struct {
	*session
	opts    Options
	compile *Compile
	stderr  io.Writer
	unit    *policy.Unit
	carry   carry
	// covered marks a package that rules or directives speak of.
	covered bool
	// writesFacts marks one that has, or is to have, a file in the facts folder.
	writesFacts bool
}

// planGate returns the work to do for c, or nil if nothing concerns it.
func planGate(opts Options, c *Compile, stderr io.Writer) (func(context.Context) error, error) {
	_, dir, err := c.Files.Dir()
	if err != nil || dir == "" {
		return nil, err
	}
	g := &gate{opts: opts, compile: c, stderr: stderr}
	if g.session, err = openSession(opts, c.workDir()); err != nil {
		return nil, err
	}
	g.unit = g.workspace.Unit(c.ID, c.LinkPath(), dir, c.count("std") > 0)
	if g.unit.Main {
		if g.unit.Directives, err = c.Files.MentionsDirective(); err != nil {
			return nil, err
		}
	}
	g.covered = g.unit.Directives || g.policy.Covers(g.unit) || opts.FactsDir != "" && g.unit.Main && len(g.policy.Rules) == 0
	_, imports, err := c.Imports()
	if err != nil {
		return nil, err
	}
	if g.carry, err = readCarry(imports); err != nil {
		return nil, err
	}
	if _, c.importsCoverage = g.carry[coverageMark]; c.Unjudged() == coverFlag {
		g.carry[coverageMark] = exported{}
	}
	g.writesFacts = opts.FactsDir != "" && (g.covered || g.hasFactsFile())
	switch {
	case g.covered || g.writesFacts:
		g.unit.Depth = facts.DepthFull
	case g.FollowCalls && g.unit.LinkPath != "runtime": // The runtime is known by table.
		g.unit.Depth = facts.DepthCode
	case len(g.carry) == 0:
		return nil, nil
	}
	return g.run, nil
}

func (g *gate) factsDir() string { return workspace.Abs(g.workspace.Cwd, g.opts.FactsDir) }

// hasFactsFile finds a file from an earlier policy, which must not go stale.
func (g *gate) hasFactsFile() bool {
	_, err := os.Stat(filepath.Join(g.factsDir(), facts.FileName(g.unit.ID)))
	return err == nil
}

func (g *gate) run(ctx context.Context) error {
	build := &policy.Build{Imported: g.carry.units(g.policy.Dir), Locate: g.workspace.Locate}
	pkg, err := g.capture(ctx, build)
	if err != nil {
		return err
	}
	if pkg != nil {
		g.unit.Load = func() (*facts.Package, error) { return pkg, nil }
		build.Units = []*policy.Unit{g.unit}
		if pkg.Unjudged != "" {
			g.letThrough(pkg)
		} else if err := g.judge(pkg, build); err != nil {
			return err
		}
	}
	if len(g.carry) == 0 {
		return nil
	}
	return archive.Append(g.compile.Archive(), archive.Carry, g.carry.encode())
}

// capture compiles at the depth that the package turns out to need.
func (g *gate) capture(ctx context.Context, build *policy.Build) (pkg *facts.Package, err error) {
	if g.unit.Depth == facts.DepthNone {
		err = g.compile.Run(ctx)
	} else {
		pkg, err = g.compile.Capture(ctx, g.unit.Depth)
	}
	if err != nil || g.unit.Depth == facts.DepthFull || g.compile.Unjudged() != "" {
		return pkg, err
	}
	demands, err := g.policy.Demands(build)
	if err != nil {
		return nil, err
	}
	if again, err := NeedsCapture(g.compile.objectArchive(), g.unit, demands); err != nil || !again {
		return pkg, err
	}
	g.unit.Depth, g.compile.Stdout = facts.DepthFull, io.Discard
	return g.compile.Capture(ctx, facts.DepthFull)
}

func (g *gate) judge(pkg *facts.Package, build *policy.Build) error {
	if g.writesFacts {
		wanted := func(origin string) bool { return g.workspace.Locate(origin) != nil }
		// The JSON is made from the stored form, so that it is what gcgate facts prints.
		stored, err := facts.Decode(pkg.Encode())
		if err == nil {
			err = stored.WriteFile(g.factsDir(), g.unit.ID, wanted)
		}
		if err != nil {
			return err
		}
	}
	if pkg.Depth == facts.DepthFull {
		result, err := g.policy.Judge(build, nil)
		if err != nil {
			return err
		}
		if err := g.report(result, g.stderr); err != nil {
			return err
		}
		if err := archive.Append(g.compile.Archive(), archive.Facts, pkg.Encode()); err != nil {
			return err
		}
	}
	slim, err := g.policy.Export(build, g.FollowCalls)
	if slim != nil {
		g.carry.add(g.unit, slim, g.policy.Dir)
	}
	return err
}

// letThrough says, once in a build, that the code is not judged.
func (g *gate) letThrough(pkg *facts.Package) {
	if g.FollowCalls {
		g.carry.add(g.unit, pkg, g.policy.Dir)
	}
	if !g.covered {
		return
	}
	if dir := g.compile.workDir(); dir != "" && os.IsExist(os.Mkdir(filepath.Join(dir, "gcgate-unjudged"), 0o777)) {
		return
	}
	fmt.Fprintf(g.stderr, "gcgate: not checked: code built with %s is not the code that ships\n", pkg.Unjudged)
}
