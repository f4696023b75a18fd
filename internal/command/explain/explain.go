// Package explain builds what it takes to explain a function, and prints it.
package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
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

type explainer struct {
	Request
	session *driver.Session
	index   annotate.Index
	// paths are the packages that the request names, and packages all that were built, by ID.
	paths    []string
	packages map[string]*driver.Package
}

// Write explains the functions of r to w.
func Write(ctx context.Context, w io.Writer, r Request) error {
	r.Build.NoPolicy, r.Build.CaptureNamed = true, true
	e := &explainer{Request: r, packages: map[string]*driver.Package{}}
	subjects, err := e.find(ctx)
	if err != nil {
		return err
	}
	if err := e.loadCallees(ctx, subjects); err != nil {
		return err
	}
	var tables map[string]map[string][]instruction
	if r.Instructions {
		if tables, err = e.disassemble(ctx, subjects); err != nil {
			return err
		}
	}
	annotator := annotate.Annotator{Index: &e.index, Dir: e.session.Workspace.Cwd, ReadFile: e.session.ReadSource}
	var out page
	for i, s := range subjects {
		if i > 0 {
			out.line("")
		}
		out.function(annotator.Annotate(s))
		if s.Code == nil && s.Decl.Generic {
			out.line("")
			out.line("Pass -test if only tests use it, or instantiate it beside its declaration.")
		}
		if s.Code == nil || !r.Instructions {
			continue
		}
		for code := range s.Code.Code() {
			table := tables[s.CompiledIn()][sym.TrimInlineHash(code.Symbol)]
			if len(table) == 0 {
				return fmt.Errorf("go tool objdump shows no instructions of %q", code.Symbol)
			}
			attribute(s, code, table)
			out.instructions(code.Name, table)
		}
	}
	_, err = io.WriteString(w, out.String())
	return err
}

// load compiles a session, and adds what it captured to the index.
func (e *explainer) load(ctx context.Context, session *driver.Session) (*driver.Build, error) {
	build, err := session.Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range build.Packages {
		if old := e.packages[p.ID]; old == nil || old.Depth < facts.DepthFull {
			e.packages[p.ID] = p
		}
		if err := e.index.Add(p.Unit); err != nil {
			return nil, err
		}
	}
	return build, nil
}

// find compiles the package, and returns the functions that the request selects.
func (e *explainer) find(ctx context.Context) (_ []annotate.Subject, err error) {
	if e.session, err = driver.Open(e.Build); err != nil {
		return nil, err
	}
	build, err := e.load(ctx, e.session)
	if err != nil {
		return nil, err
	}
	named, err := build.Named()
	if err != nil {
		return nil, err
	}
	for _, p := range named {
		e.paths = append(e.paths, p.Path)
	}
	subjects := e.selected()
	if len(subjects) == 0 {
		return nil, e.unknown()
	}
	if !slices.ContainsFunc(subjects, func(s annotate.Subject) bool { return s.Decl.Generic }) {
		return subjects, nil
	}
	err = e.loadInstances(ctx)
	return e.selected(), e.tolerate(err, "shapes that other packages instantiate")
}

func (e *explainer) selected() []annotate.Subject {
	return slices.DeleteFunc(e.index.Subjects(e.paths), func(s annotate.Subject) bool { return !e.Func.Selects(s.Decl) })
}

func (e *explainer) unknown() error {
	problem := fmt.Sprintf("%s has no function %q", e.Build.Patterns[0], e.Func.Text)
	var names []string
	for _, s := range e.index.Subjects(e.paths) {
		names = append(names, sym.PlainName(s.Decl.Name))
	}
	typo := e.Func.String()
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

// loadInstances captures the packages of the main module that instantiate the
// functions. Given a rule about them, the driver finds just those.
func (e *explainer) loadInstances(ctx context.Context) error {
	// Nothing can import a list of files.
	if len(e.session.Workspace.Modules) == 0 || slices.Contains(e.paths, "command-line-arguments") {
		return nil
	}
	opts := e.Build
	opts.CaptureNamed, opts.Patterns = false, append([]string{"work"}, opts.Patterns...)
	session, err := driver.Open(opts)
	if err != nil {
		return err
	}
	rule := &policy.Rule{Funcs: []policy.Glob{e.Func}, Terms: []policy.Term{{Check: policy.CheckNamed("nobounds")}}, Level: policy.Error}
	for _, path := range e.paths {
		rule.Packages = append(rule.Packages, policy.Pattern{Text: path})
	}
	session.Policy.Rules = []*policy.Rule{rule}
	_, err = e.load(ctx, session)
	return err
}

// loadCallees captures the packages that know the costs of the functions' callees.
// Outside the main module that is worth a compile only for an inlined one.
func (e *explainer) loadCallees(ctx context.Context, subjects []annotate.Subject) error {
	var paths []string
	for _, s := range subjects {
		inlined, called := e.index.Callees(s)
		paths = append(paths, inlined...)
		paths = append(paths, slices.DeleteFunc(called, func(path string) bool { return e.packages[path] == nil || !e.packages[path].Main })...)
	}
	// Capturing the runtime would recompile everything.
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "runtime" || e.packages[path] == nil })
	if len(paths) == 0 {
		return nil
	}
	slices.Sort(paths)
	opts := e.Build
	opts.Test, opts.Patterns = false, slices.Compact(paths)
	session, err := driver.Open(opts)
	if err == nil {
		_, err = e.load(ctx, session)
	}
	return e.tolerate(err, "the costs of callees in other packages")
}

// tolerate lets a function be explained although some other package does not build.
func (e *explainer) tolerate(err error, lost string) error {
	if !errors.Is(err, driver.ErrBuild) {
		return err
	}
	fmt.Fprintf(e.Build.Stderr, "gcgate: another package does not build, so %s are left out\n", lost)
	return nil
}

// disassemble returns the instructions of the subjects, by package ID and symbol.
func (e *explainer) disassemble(ctx context.Context, subjects []annotate.Subject) (map[string]map[string][]instruction, error) {
	symbols := map[string][]string{}
	for _, s := range subjects {
		if s.Code != nil {
			for code := range s.Code.Code() {
				symbols[s.CompiledIn()] = append(symbols[s.CompiledIn()], code.Symbol)
			}
		}
	}
	tables := map[string]map[string][]instruction{}
	for id := range symbols {
		var err error
		if tables[id], err = disassemble(ctx, e.session.Workspace.Cwd, e.packages[id].Archive(), symbols[id]); err != nil {
			return nil, err
		}
	}
	return tables, nil
}
