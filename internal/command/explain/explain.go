// Package explain builds what it takes to explain a function, and prints it.
package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Request names the functions to explain.
type Request struct {
	// Build has the pattern of their package.
	Build driver.Options
	Func  policy.Glob
	// Instructions adds the table of machine code.
	Instructions bool
}

// Write explains the functions of r to w.
func Write(ctx context.Context, w io.Writer, r Request) error {
	r.Build.NoPolicy = true
	session, build, homes, err := r.load(ctx)
	if err != nil {
		return err
	}
	annotator := annotate.Annotator{Dir: session.Workspace.Cwd, ReadFile: session.ReadSource}
	var subjects []annotate.Subject
	var funcs []*annotate.Func
	err = build.Settle(func(p *program.Program) {
		subjects, funcs = annotate.Subjects(p, homes, r.selects), nil
		if len(subjects) == 0 && !p.AwaitsCode() {
			p.Fail(r.unknown(annotate.Subjects(p, homes, func(*source.Func) bool { return true })))
		}
		for _, s := range subjects {
			s.WishCallees()
			if s.Func != nil && r.Instructions {
				s.Func.Package.Want(output.Listing)
			}
			funcs = append(funcs, annotator.Annotate(s))
		}
	})
	if err != nil {
		return err
	}
	var out page
	for i, s := range subjects {
		if i > 0 {
			out.line("")
		}
		out.function(funcs[i])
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

func (r Request) unknown(all []annotate.Subject) error {
	problem := fmt.Sprintf("%s has no function %q", r.Build.Patterns[0], r.Func.Text)
	var names []string
	for _, s := range all {
		names = append(names, sym.PlainName(s.Decl.Name))
	}
	typo := r.Func.String()
	nearest, edits := spell.Nearest(typo, names)
	// A method without its type, a name with its package, and a closure are nearer than they look.
	if i := slices.IndexFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "."+typo) || strings.HasSuffix(typo, "."+name) || name == sym.TrimClosure(typo)
	}); i >= 0 && edits > 0 {
		nearest = names[i]
	}
	if nearest != "" {
		problem += fmt.Sprintf(": did you mean %q?", nearest)
	}
	return errors.New(problem)
}
