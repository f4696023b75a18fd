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

// A layout says which packages of the module the scenarios use, each as a pattern such as "./codec".
type layout struct {
	// covered lists the packages with rules or directives.
	covered []string
	// Each of these is the largest package of its kind, or "".
	ruled, caller, below, unconcerned string
	// function is one of ruled's.
	function *source.Func
	// policy is the text of the module's own.
	policy string
}

// survey sorts the module's packages, and excuses its findings so that gated builds run to the end.
func (b *bench) survey() {
	l := &b.layout
	if text, err := os.ReadFile(filepath.Join(b.module, "gcgate.toml")); !os.IsNotExist(err) {
		l.policy = string(must(text, err))
	}
	b.write("gcgate.toml", l.policy)
	b.do(b.gcgate, "baseline")
	session, build, err := driver.Load(b.ctx, driver.Options{Dir: b.module, Self: b.gcgate, Stderr: io.Discard})
	stopOn(err)
	packages := slices.DeleteFunc(build.Packages, func(p *driver.Package) bool { return !p.Main || sourceSize(p) == 0 })
	// The largest package of each kind comes last, and so is the one that is kept.
	slices.SortFunc(packages, func(p, q *driver.Package) int { return sourceSize(p) - sourceSize(q) })
	for _, p := range packages {
		if session.Gates.Concerns(p.Unit) {
			l.ruled = b.pattern(p)
			l.covered = append(l.covered, l.ruled)
			funcs := must(p.Source.Funcs())
			if i := slices.IndexFunc(funcs, func(d *source.Func) bool { return !d.Generic && !d.Bodyless }); i >= 0 {
				l.function = funcs[i]
			}
		}
	}
	if l.function == nil {
		stopOn(errors.New("the module has no function with a rule or a directive"))
	}
	dependencies := strings.Fields(b.do(append([]string{"go", "list", "-deps"}, l.covered...)...))
	for _, p := range packages {
		switch {
		case session.Gates.Concerns(p.Unit) || p.LinkPath == "main": // go build would link a command.
		case slices.Contains(dependencies, p.Path):
			l.below = b.pattern(p)
		case slices.ContainsFunc(p.Imports, session.Gates.Concerns):
			l.caller = b.pattern(p)
		default:
			l.unconcerned = b.pattern(p)
		}
	}
}

func (b *bench) pattern(p *driver.Package) string {
	return strings.TrimSuffix("./"+filepath.ToSlash(must(filepath.Rel(b.module, p.Dir))), "/.")
}

func sourceSize(p *driver.Package) (size int) {
	for _, f := range p.Source.Files {
		size += len(must(f.Read()))
	}
	return size
}

// write writes a file of the module.
func (b *bench) write(name, text string) { stopOn(writeFiles(b.module, map[string]string{name: text})) }

// edit returns a function that gives each package a function that no cache has seen.
func (b *bench) edit(patterns ...string) func() {
	return func() {
		for _, pattern := range patterns {
			b.edited++
			name := b.do("go", "list", "-f", "{{.Name}}", pattern)
			b.write(pattern+"/bench_edit.go", fmt.Sprintf("package %s\nfunc benchEdit() int { return %d }\n", name, b.edited))
		}
	}
}

// withRule returns the module's policy with one more rule, on a function of its own.
func (b *bench) withRule(keys string) string {
	l := b.layout
	return fmt.Sprintf("%s\n[[rule]]\npackages = %q\nfuncs = %q\n%s\n", l.policy, l.ruled, l.function.Name, keys)
}

// editPolicy changes the policy's meaning, in a way that holds and needs no messages.
func (b *bench) editPolicy() {
	b.edited++
	b.write("gcgate.toml", b.withRule(fmt.Sprint("max_frame = ", 1<<20+b.edited)))
}

// reachesStd goes some ten calls deep into the standard library. The test puts a shorter one in its place.
var reachesStd = `package benchstd

import (
	"bytes"
	"math"
	"sort"
	"unicode/utf8"
)

func F(text, word []byte, sorted []int) float64 {
	return math.Pow(float64(bytes.Index(text, word)+utf8.RuneCount(text)), float64(sort.SearchInts(sorted, len(text))))
}
`

// noallocPolicy adds to the module's policy a noalloc rule on a function of its
// own, whatever the verdict, and on one that is sure to reach the standard library.
// It returns the name of the new file.
func (b *bench) noallocPolicy() string {
	const name = "bench-noalloc.toml"
	b.write("benchstd/f.go", reachesStd)
	b.write(name, b.withRule("require = 'noalloc'\nlevel = 'warning'")+"[[rule]]\npackages = './benchstd'\nrequire = 'noalloc'\n")
	b.do(b.gcgate, "baseline", "-policy", name)
	return name
}
