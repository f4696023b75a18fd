// Package measure times a benchmark as it is built, and as it would be built after a change to one function.
package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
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
	dir, err := os.MkdirTemp("", "gcgate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r.Build.NoPolicy, r.Build.Test, r.Build.Patterns = true, true, slices.Compact([]string{r.Build.Patterns[0], r.In})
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
	f := (&annotate.Annotator{Dir: session.Workspace.Cwd, ReadFile: session.ReadSource}).Annotate(t.Subject)
	return write(w, fmt.Sprintf("%s:%d: %s %s", f.File, f.Line, f.Name, f.Verdict), all)
}

// find returns the one function that the request names.
func (r Request) find(build *driver.Build, need output.Need) (t *target, err error) {
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	err = build.Settle(func(p *program.Program) {
		subjects, err := annotate.Select(p, asTested(named), r.Build.Patterns[0], r.Func)
		if p.Fail(err); err != nil {
			return
		}
		t = newTarget(subjects)
		for _, f := range t.shapes {
			f.Package.Want(need)
		}
		t.code() // It may need listings.
		decls := slices.CompactFunc(subjects, func(a, b annotate.Subject) bool { return a.Decl.Pos == b.Decl.Pos })
		if len(decls) > 1 {
			p.Fail(fmt.Errorf("%q selects %d functions, and measure takes one", r.Func.Text, len(decls)))
		} else if len(t.shapes) == 0 && !p.AwaitsCode() {
			p.Fail(fmt.Errorf("%s has no Go code in the build of the benchmarks", t.Decl.Name))
		}
	})
	return t, err
}

// compile builds v, and sees what that has done to the code.
func (r Request) compile(ctx context.Context, v, base *variant, dir string) (err error) {
	if v.skipped != "" {
		return nil
	}
	r.progress("building: %s", v.name)
	if v.build, err = base.build.With(ctx, v.change, dir); errors.Is(err, driver.ErrBuild) {
		v.skipped = "it does not build"
		return nil
	} else if err != nil {
		return err
	}
	t, err := r.find(v.build, 0)
	if err != nil {
		return err
	}
	v.code = t.code()
	if v.effect = v.describe(base.code, v.code); v.effect == "" {
		v.skipped = "it changes nothing"
	}
	return nil
}

// run times the variants in turns, so that a change in the machine's load falls on all of them.
func (r Request) run(ctx context.Context, all []*variant) error {
	start, base := time.Now(), all[0]
	for round := 0; round < r.Rounds && slices.ContainsFunc(all[1:], func(v *variant) bool { return v.skipped == "" }); round++ {
		if round == 0 {
			r.progress("round 1 of %d", r.Rounds)
		} else {
			r.progress("round %d of %d, %s to go", round+1, r.Rounds, (time.Since(start) / time.Duration(round) * time.Duration(r.Rounds-round)).Round(time.Second))
		}
		for i := range all {
			v := all[(round+i)%len(all)]
			if v.skipped != "" {
				continue
			}
			// Where code happens to lie can change a time by several percent. A new
			// layout in each round turns that from a false gain into noise.
			var out bytes.Buffer
			err := v.build.Test(ctx, &out, fmt.Sprint("-randlayout=", round+1), "-run=^$", "-count=1", "-bench="+r.Bench, "-benchtime="+r.Benchtime, r.In)
			switch {
			case errors.Is(err, driver.ErrBuild) && v != base:
				v.skipped = "the benchmark fails"
			case errors.Is(err, driver.ErrBuild):
				return fmt.Errorf("the benchmark fails as it is built:\n%s", &out)
			case err != nil:
				return err
			}
			if v.add(out.Bytes()); len(base.names) == 0 {
				return fmt.Errorf("no benchmark of %s matches %q", r.In, r.Bench)
			}
		}
	}
	return nil
}

func (r Request) progress(layout string, args ...any) {
	fmt.Fprintln(r.Build.Stderr, "gcgate:", format.EscapeText(fmt.Sprintf(layout, args...)))
}
