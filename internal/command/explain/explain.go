// Package explain builds what it takes to explain a function, and prints it.
package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Request names the functions to explain.
type Request struct {
	// Build has the pattern of their package.
	Build driver.Options
	Func  policy.Glob
	// Profile may be nil.
	Profile *hotspots.Profile
	// Instructions adds the table of machine code, and Messages the compiler's own words.
	Instructions, Messages bool
	JSON                   bool
}

// Write explains the functions of r to w.
func Write(ctx context.Context, w io.Writer, r Request) error {
	r.Build.NoPolicy = true
	session, build, homes, err := r.load(ctx)
	if err != nil {
		return err
	}
	annotator := annotate.Annotator{Dir: session.Workspace.Cwd, ReadFile: session.ReadSource, Profile: r.Profile, Messages: r.Messages}
	searched, err := build.Named()
	if err != nil {
		return err
	}
	where := r.Build.Patterns[0]
	if len(searched) > len(homes) {
		where = "the main module"
	} else if where == "." {
		where = "this package"
	}
	var subjects []annotate.Subject
	err = build.Settle(func(p *program.Program) {
		var err error
		subjects, err = annotate.Select(p, homes, r.Build.Patterns[0], r.Func)
		p.Fail(err)
		for _, f := range annotate.Compiled(subjects) {
			f.Package.Want(annotate.Evidence)
			// Outside the main module, a callee's cost is not worth a compile.
			for _, home := range annotate.CalleeHomes(f) {
				if home.Main {
					home.Wish(output.Verdicts)
				}
			}
		}
		annotator.Copies = annotate.CountCopies(p, searched)
	})
	if err != nil {
		return err
	}
	if annotator.Costs, err = build.Breakdowns(annotate.Compiled(subjects)); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		format.Error(r.Build.Stderr, err)
	}
	var funcs []*annotate.Func
	for _, s := range subjects {
		funcs = append(funcs, annotator.Annotate(s))
	}
	if r.JSON {
		return writeJSON(w, funcs)
	}
	var out page
	for i, s := range subjects {
		if i > 0 {
			out.line("")
		}
		out.function(funcs[i], where)
		if s.Func == nil && s.Decl.Generic {
			out.line("")
			out.line("Pass -test if only tests use it, or instantiate it beside its declaration.")
		}
		if s.Func != nil && r.Instructions {
			for _, c := range s.Func.Codes() {
				out.instructions(c.Name(), instructionsOf(s, c))
			}
		}
	}
	_, err = io.WriteString(w, out.String())
	return err
}

func writeJSON(w io.Writer, funcs []*annotate.Func) error {
	return format.WriteJSON(w, "  ", struct {
		Schema int              `json:"schema"`
		Funcs  []*annotate.Func `json:"funcs"`
	}{1, funcs})
}

func (r Request) selects(d *source.Func) bool { return check.Selects(r.Func, d) }

// load builds the packages that the request names, which are the homes. For a
// generic function it adds the main module, which may have further shapes.
func (r Request) load(ctx context.Context) (session *driver.Session, build *driver.Build, homes []*program.Unit, err error) {
	if session, build, err = driver.Load(ctx, r.Build); err != nil {
		return nil, nil, nil, err
	}
	if homes, err = build.Named(); err != nil {
		return nil, nil, nil, err
	}
	generic := slices.ContainsFunc(homes, func(u *program.Unit) bool {
		decls, _ := u.Source.Funcs() // The model reports a file that cannot be read.
		// Nothing can import a list of files.
		return u.Path != "command-line-arguments" && slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Generic && r.selects(d) })
	})
	if !generic || len(session.Workspace.Modules) == 0 {
		return session, build, homes, nil
	}
	r.Build.Patterns = append([]string{"work"}, r.Build.Patterns...)
	_, wider, err := driver.Load(ctx, r.Build)
	if errors.Is(err, driver.ErrBuild) {
		fmt.Fprintln(r.Build.Stderr, "gcgate: another package does not build, so shapes that other packages instantiate are left out")
		return session, build, homes, nil
	} else if err != nil {
		return nil, nil, nil, err
	}
	return session, wider, slices.DeleteFunc(slices.Clone(wider.Units), func(u *program.Unit) bool {
		return !slices.ContainsFunc(homes, func(home *program.Unit) bool { return home.Path == u.Path })
	}), nil
}
