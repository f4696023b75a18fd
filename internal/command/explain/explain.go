// Package explain prints a function's source with the compiler's decisions.
//
// Package annotate works out what to say. This package loads as little as it can
// for that, because each piece of evidence takes a compile of its own:
//
//  1. The ordinary build of the function's package. For a generic function the whole main
//     module is built, since its code is in the packages that instantiate it.
//  2. The compiler's messages and listing, for the packages that have its code.
//  3. The inline cost of each statement. If that fails, the rest is still printed.
//
// What the calls allocate is read from the ordinary build, and takes no compile.
//
// text.go then lays out the result.
package explain

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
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
	var targets []annotate.Target
	err = build.Settle(func(p *program.Program) {
		var err error
		targets, err = annotate.Select(p, homes, r.Build.Patterns[0], r.Func)
		p.Fail(err)
		for _, f := range annotate.Compiled(targets) {
			f.Package.Want(annotate.Evidence)
			askForCalleeCosts(f)
		}
		annotator.Callees = annotate.FollowCalls(p, annotate.Compiled(targets))
		annotator.Copies = annotate.CountCopies(p, searched)
	})
	if err != nil {
		return err
	}
	annotator.Costs, err = build.Breakdowns(annotate.Compiled(targets))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		format.Error(r.Build.Stderr, err)
	}
	var funcs []*annotate.Func
	for _, t := range targets {
		funcs = append(funcs, annotator.Annotate(t))
	}
	if r.JSON {
		return format.WriteJSON(w, "  ", struct {
			Schema int              `json:"schema"`
			Funcs  []*annotate.Func `json:"funcs"`
		}{1, funcs})
	}
	where := r.Build.Patterns[0]
	if len(searched) > len(homes) {
		where = "the main module"
	} else if where == "." {
		where = "this package"
	}
	var out page
	for i, t := range targets {
		if i > 0 {
			out.Line("")
		}
		out.function(funcs[i], where)
		if t.Func == nil && t.Decl.Generic {
			out.paragraph("Pass -test if only tests use it, or instantiate it beside its declaration.")
		}
		if t.Func != nil && r.Instructions {
			for _, c := range t.Func.Codes() {
				out.instructions(t.Func, c)
			}
		}
	}
	return out.Flush(w)
}

// askForCalleeCosts asks for the inliner's verdicts on what fn's own source calls, inlined
// or not. Outside the main module, which the user cannot edit, they are not worth a compile.
func askForCalleeCosts(fn *program.Func) {
	ask := func(callee string) {
		if home := fn.Package.Lookup(sym.Package(callee)); home != nil && home.Main {
			home.WantOptional(output.Verdicts)
		}
	}
	for _, c := range fn.Codes() {
		for _, call := range c.Inlines() {
			if call.Call().Own {
				ask(call.Callee)
			}
		}
	}
	for s := range fn.Sites {
		if s.Kind == program.Call && len(s.Callees()) == 0 {
			ask(s.Callee)
		}
	}
}

// load builds the packages that the request names, and returns them as homes. For a
// generic function the build also has the main module, which may have further shapes.
func (r Request) load(ctx context.Context) (session *driver.Session, build *driver.Build, homes []*program.Unit, err error) {
	session, build, err = driver.Load(ctx, r.Build)
	if err != nil {
		return nil, nil, nil, err
	}
	homes, err = build.Named()
	if err != nil {
		return nil, nil, nil, err
	}
	generic, err := r.selectsGeneric(homes)
	if err != nil || !generic || len(session.Workspace.Modules) == 0 {
		return session, build, homes, err
	}
	r.Build.Patterns = append([]string{"work"}, r.Build.Patterns...)
	_, wider, err := driver.Load(ctx, r.Build)
	if errors.Is(err, driver.ErrBuild) {
		format.Notice(r.Build.Stderr, "another package does not build, so shapes that other packages instantiate are left out")
		return session, build, homes, nil
	} else if err != nil {
		return nil, nil, nil, err
	}
	// The wider build has units of its own for the same packages.
	return session, wider, slices.DeleteFunc(slices.Clone(wider.Units), func(u *program.Unit) bool {
		return !slices.ContainsFunc(homes, func(home *program.Unit) bool { return home.Path == u.Path })
	}), nil
}

// selectsGeneric reports whether the request names a generic function that another package could instantiate.
func (r Request) selectsGeneric(homes []*program.Unit) (bool, error) {
	isSelected := func(d *source.Func) bool { return d.Generic && rules.Selects(r.Func, d) }
	for _, u := range homes {
		decls, err := u.Source.Funcs()
		// Nothing can import a package that was given as a list of files.
		if err != nil || u.Path != "command-line-arguments" && slices.ContainsFunc(decls, isSelected) {
			return err == nil, err
		}
	}
	return false, nil
}
