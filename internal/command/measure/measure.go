// Package measure times a benchmark as it is built, and as it would be built after a change to one function.
//
// It answers "what would I gain?" before any code is edited. Each what-if is a variant of
// the build, made with compiler flags or an overlay, so no source file changes (variants.go):
//
//	inlined           a made-up PGO profile marks the function's calls as hot
//	not inlined       an overlay adds //go:noinline
//	no bounds checks  its package is compiled with -B
//
// A flag can have no effect, so each variant's machine code is compared with the plain build's,
// and one that changed nothing is not timed. The others run in turns for several rounds,
// and are compared with the statistics of benchstat (stats.go).
package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// A Request names the function and the benchmarks.
type Request struct {
	// Build has the pattern of the function's package.
	Build driver.Options
	Func  policy.Glob
	// In is the package of the benchmarks, and Bench and Benchtime are go test's flags.
	In, Bench, Benchtime string
	// Rounds is how often each variant runs.
	Rounds int
}

// Write measures, and writes the result to w.
func Write(ctx context.Context, w io.Writer, r Request) error {
	dir, err := host.TempDir("")
	if err != nil {
		return err
	}
	defer host.RemoveTemp(dir)
	r.Build.NoPolicy, r.Build.Test = true, true
	r.Build.Patterns = slices.Compact([]string{r.Build.Patterns[0], r.In})
	session, build, err := driver.Load(ctx, r.Build)
	if err != nil {
		return err
	}
	t, err := r.find(build, output.Verdicts)
	if err != nil {
		return err
	}
	base := &variant{name: "as built", build: build, code: t.code()}
	changed, err := t.variants(dir, build.UsesPGO())
	if err != nil {
		return err
	}
	for _, v := range changed {
		if err := r.compile(ctx, v, base, dir); err != nil {
			return err
		}
	}
	all := append([]*variant{base}, changed...)
	if err := r.run(ctx, all); err != nil {
		return err
	}
	place := format.Place(finding.Locate(session.Workspace.Cwd, t.decl.WholeLine()))
	return write(w, place+": "+t.decl.Name+" "+annotate.DescribeVerdict(t.shapes[0].Verdict()), all)
}

// find returns the one function that the request names, and fetches the evidence need for it.
func (r Request) find(build *driver.Build, need output.Need) (t *target, err error) {
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	err = build.Settle(func(p *program.Program) {
		targets, err := annotate.Select(p, asTested(named), r.Build.Patterns[0], r.Func)
		if err != nil {
			p.Fail(err)
			return
		}
		t = newTarget(targets)
		for _, f := range t.shapes {
			f.Package.Want(need)
		}
		t.code() // This asks for a listing of any package whose object file is not enough.
		decls := slices.CompactFunc(targets, func(a, b annotate.Target) bool { return a.Decl.Pos == b.Decl.Pos })
		if len(decls) > 1 {
			p.Fail(fmt.Errorf("%q selects %d functions, and measure takes one", r.Func.Text, len(decls)))
		} else if len(t.shapes) == 0 && !p.AwaitsCode() {
			p.Fail(fmt.Errorf("%s has no Go code in the build of the benchmarks", t.decl.Name))
		}
	})
	return t, err
}

// compile builds v, and sees what that has done to the code.
func (r Request) compile(ctx context.Context, v, base *variant, dir string) error {
	if v.skipped != "" {
		return nil
	}
	format.Notice(r.Build.Stderr, "building: %s", v.name)
	build, err := base.build.With(ctx, v.change, dir)
	if errors.Is(err, driver.ErrBuild) {
		v.skipped = "it does not build"
		return nil
	} else if err != nil {
		return err
	}
	t, err := r.find(build, 0)
	if err != nil {
		return err
	}
	v.build, v.code = build, t.code()
	v.effect = v.describe(base.code, v.code)
	if v.effect == "" {
		v.skipped = "it changes nothing"
	}
	return nil
}

// run times the variants in turns, so that a change in the machine's load falls on all of them.
// The first is the plain build.
func (r Request) run(ctx context.Context, all []*variant) error {
	isTimed := func(v *variant) bool { return v.skipped == "" }
	for round := 0; round < r.Rounds && slices.ContainsFunc(all[1:], isTimed); round++ {
		format.Notice(r.Build.Stderr, "round %d of %d", round+1, r.Rounds)
		for i := range all {
			// Each round starts with another variant.
			if v := all[(round+i)%len(all)]; isTimed(v) {
				if err := r.runOnce(ctx, v, v == all[0], round); err != nil {
					return err
				}
			}
		}
		if len(all[0].names) == 0 {
			return fmt.Errorf("no benchmark of %s matches %q", r.In, r.Bench)
		}
	}
	return nil
}

// runOnce runs the benchmarks of v. A variant that fails is dropped, but the plain build must not fail.
func (r Request) runOnce(ctx context.Context, v *variant, isPlain bool, round int) error {
	// Where code happens to lie can change a time by several percent. A new
	// layout in each round turns that from a false gain into noise.
	var out bytes.Buffer
	err := v.build.Test(ctx, &out, fmt.Sprint("-randlayout=", round+1), "-run=^$", "-count=1", "-bench="+r.Bench, "-benchtime="+r.Benchtime, r.In)
	switch {
	case errors.Is(err, driver.ErrBuild) && isPlain:
		return fmt.Errorf("the benchmark fails even without a change:\n%s", &out)
	case errors.Is(err, driver.ErrBuild):
		v.skipped = "the benchmark fails"
		return nil
	case err != nil:
		return err
	}
	return v.add(out.Bytes())
}
