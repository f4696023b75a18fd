package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/source"
)

// A layout says which packages of the module the scenarios use.
type layout struct {
	// covered lists the packages with rules or directives, as patterns.
	covered         []string
	coveredPackages []*driver.Package
	// Each of these is the largest package of its kind, or nil.
	ruled, caller, below, unconcerned *driver.Package
	// function is one of ruled's, and file holds it.
	function, file string
	// policy is the text of the module's own.
	policy []byte
}

func (b *bench) load(opts driver.Options) (*driver.Session, *driver.Build, error) {
	opts.Dir, opts.Self, opts.Stderr = b.module, b.gcgate, io.Discard
	return driver.Load(b.ctx, opts)
}

// survey sorts the module's packages, and excuses its findings so that gated builds run to the end.
func (b *bench) survey() (err error) {
	if err := appendTo(b.policyFile(), ""); err != nil {
		return err
	}
	if b.layout.policy, err = os.ReadFile(b.policyFile()); err != nil {
		return err
	}
	if _, err := b.once(job{argv: []string{b.gcgate, "baseline"}}); err != nil {
		return err
	}
	session, build, err := b.load(driver.Options{})
	if err != nil {
		return err
	}
	l := &b.layout
	isCovered := func(p *driver.Package) bool { return p.Main && session.Gates.Concerns(p.Unit) }
	for _, p := range build.Packages {
		if isCovered(p) {
			l.covered, l.coveredPackages = append(l.covered, b.pattern(p)), append(l.coveredPackages, p)
		}
	}
	dependencies, err := b.command(job{argv: append([]string{"go", "list", "-deps"}, l.covered...)}).Output()
	if err != nil {
		return err
	}
	for _, p := range build.Packages {
		if !p.Main || sourceSize(p) == 0 {
			continue
		}
		kind := &l.unconcerned
		switch {
		case isCovered(p):
			kind = &l.ruled
		case p.LinkPath == "main": // go build would link a command.
			continue
		case slices.Contains(strings.Fields(string(dependencies)), p.Path):
			kind = &l.below
		case slices.ContainsFunc(p.Imports, session.Gates.Concerns):
			kind = &l.caller
		}
		if *kind == nil || sourceSize(p) > sourceSize(*kind) {
			*kind = p
		}
	}
	if l.ruled == nil {
		return errors.New("the module has no rule and no directive")
	}
	funcs, err := l.ruled.Source.Funcs()
	if i := slices.IndexFunc(funcs, func(d *source.Func) bool { return !d.Generic && !d.Bodyless }); i >= 0 {
		l.function, l.file = funcs[i].Name, filepath.Base(funcs[i].File)
	}
	return err
}

func (b *bench) pattern(p *driver.Package) string {
	rel, _ := filepath.Rel(b.module, p.Dir)
	return strings.TrimSuffix("./"+filepath.ToSlash(rel), "/.")
}

func sourceSize(p *driver.Package) (size int64) {
	entries, _ := os.ReadDir(p.Dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), ".go") && !strings.HasSuffix(e.Name(), "_test.go") {
			size += info.Size()
		}
	}
	return size
}

// editor returns a function that gives p a function that no cache has seen.
func (b *bench) editor(p *driver.Package) (func() error, error) {
	name, err := b.command(job{argv: []string{"go", "list", "-f", "{{.Name}}", p.Path}}).Output()
	return func() error {
		b.edited++
		text := fmt.Sprintf("package %s\nfunc benchEdit() int { return %d }\n", name, b.edited)
		return os.WriteFile(filepath.Join(p.Dir, "bench_edit.go"), []byte(text), 0o666)
	}, err
}

func appendTo(name, text string) error {
	old, err := os.ReadFile(name)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.WriteFile(name, append(old, text...), 0o666)
}
