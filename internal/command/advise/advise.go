// Package advise joins a CPU profile with the compiled code, and ranks the changes that are worth trying.
package advise

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// An Item is one change to try.
type Item struct {
	Package string `json:"package"`
	Func    string `json:"func"`
	// File is relative to Request.Dir.
	File string `json:"file"`
	Line int    `json:"line"`
	// Kind is "inline", or a kind of site.
	Kind program.Kind `json:"kind"`
	// Percent is the part of all samples that the change bears on. It gains less.
	Percent float64 `json:"percent"`
	// Message says what costs the time, and Change what to try.
	Message string `json:"message"`
	Change  string `json:"change"`
}

// A Request says what to advise on.
type Request struct {
	Build *program.Build
	// Named are the packages that the user can change.
	Named   []*program.Unit
	Profile *hotspots.Profile
	// Least is the percent of the samples below which code is cold.
	Least float64
	// Dir is the absolute folder that file names are relative to.
	Dir string
}

// A Result is the advice, the most samples first.
type Result struct {
	Items []Item
	// Covered is the percent of the samples that have a function of the packages in their stack.
	Covered float64
	// Gaps say what could not be advised on, and why.
	Gaps []string
}

// An adviser is one round of reading the program.
type adviser struct {
	Request
	Result
	// packages are all of the build and named those of the request, by their names in a profile.
	packages, named map[string][]*program.Package
	funcs           map[hotspots.Name]*function
	overBudget      []overBudget
}

// A function is one that is in the profile and in the source.
type function struct {
	name hotspots.Name
	decl *source.Func
	home *program.Package
	// shapes are empty for a generic function that nothing instantiates.
	shapes []*program.Func
	lines  map[int]*hotspots.Line
}

// New works out the advice. Only packages with something to advise on are compiled for messages.
func New(r Request) (*Result, error) {
	var a *adviser
	err := r.Build.Settle(func(p *program.Program) {
		a = newAdviser(r, p)
		a.allocations()
		hot := a.hotFuncs()
		a.loops(hot)
		a.dynamicCalls(hot)
		a.findOverBudget(hot)
	})
	if err != nil {
		return nil, err
	}
	if err := a.inlining(); err != nil {
		a.Gaps = append(a.Gaps, err.Error())
	}
	a.Covered = hotspots.Percent(r.Profile.Beneath(a.isNamed))
	slices.SortFunc(a.Items, func(x, y Item) int {
		return cmp.Or(cmp.Compare(y.Percent, x.Percent), cmp.Compare(x.File, y.File), x.Line-y.Line, cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Message, y.Message))
	})
	return &a.Result, nil
}

func newAdviser(r Request, p *program.Program) *adviser {
	a := &adviser{Request: r, packages: map[string][]*program.Package{}, named: map[string][]*program.Package{}, funcs: map[hotspots.Name]*function{}}
	for _, pkg := range p.Packages {
		// A command is "main" in its own profile, and has its import path in that of its tests.
		for _, path := range slices.Compact([]string{pkg.Path, pkg.LinkPath}) {
			if a.packages[path] = append(a.packages[path], pkg); slices.Contains(r.Named, pkg.Unit) {
				a.named[path] = append(a.named[path], pkg)
			}
		}
	}
	return a
}

func (a *adviser) isNamed(path string) bool { return a.named[path] != nil }

func (a *adviser) isHot(share float64) bool { return share > 0 && hotspots.Percent(share) >= a.Least }

// find returns the function that a profile names, or nil if the source has none or several.
func (a *adviser) find(name hotspots.Name) *function {
	f, known := a.funcs[name]
	if known {
		return f
	}
	a.funcs[name] = nil
	for _, home := range a.packages[name.Package] {
		for _, d := range home.DeclsNamed(name.Func) {
			if f == nil {
				f = &function{name: name, decl: d, home: home, lines: a.Profile.Lines(name, d.Line)}
			} else if f.decl.Pos != d.Pos {
				return nil
			}
			if len(f.shapes) == 0 {
				f.shapes = shapesOf(home, d)
			}
		}
	}
	a.funcs[name] = f
	return f
}

func shapesOf(home *program.Package, d *source.Func) []*program.Func {
	shapes := home.FuncsOf(home, d)
	for _, p := range home.Program.Packages {
		if d.Generic && p.Main && len(shapes) == 0 {
			shapes = p.Instances(func(from *program.Package, name string) bool { return from == home && name == d.Name })
		}
	}
	return shapes
}

// hotFuncs returns the functions of the packages in or beneath which enough of the time goes.
func (a *adviser) hotFuncs() (hot []*function) {
	for _, name := range a.Profile.Names() {
		if !a.isNamed(name.Package) {
			continue
		}
		time := a.Profile.Func(name)
		if !a.isHot(time.WithCallees) {
			continue
		}
		switch f := a.find(name); {
		case f != nil && len(f.shapes) > 0:
			hot = append(hot, f)
		case !a.isHot(time.Own) || f != nil && f.decl.Bodyless:
		case f != nil:
			a.Gaps = append(a.Gaps, name.Short()+" is generic, and nothing in this build instantiates it: pass -test if tests do")
		case !a.Profile.IsTest(name) && name.Func != "init":
			a.Gaps = append(a.Gaps, name.Short()+" is not in these packages: pass -test if it is in a test file, or record a new profile")
		}
	}
	return hot
}

// sitesAt returns the sites that are written on a line of f, or inlined there.
func (f *function) sitesAt(line int) (sites []*program.Site) {
	for _, shape := range f.shapes {
		for s := range shape.Sites {
			if s.SameLine(f.at(line)) {
				sites = append(sites, s)
			}
		}
	}
	return sites
}

func (f *function) at(line int) source.Pos { return source.Pos{File: f.decl.File, Line: line} }

// loopsAt reports whether a line is the head of a loop, or is in one.
func (f *function) loopsAt(line int) bool {
	return slices.ContainsFunc(f.decl.NodesAt(f.at(line)), func(n *source.Node) bool { return n.Repeats || n.IsLoop() })
}

func (f *function) short(symbol string) string {
	if hotspots.NameOf(symbol).Package == f.name.Package {
		return sym.ShortName(symbol, f.name.Package)
	}
	return sym.ShortName(symbol, f.home.LinkPath)
}

// outsideLoops returns the time that f's machine code spends once a call. The
// rest stays the same however f is called.
func (f *function) outsideLoops() (share float64) {
	for number, line := range f.lines {
		if !f.loopsAt(number) {
			share += line.WithInlined
		}
	}
	return share
}

func (a *adviser) add(f *function, line int, kind program.Kind, share float64, message, change string) {
	if a.isHot(share) && !f.decl.Test {
		a.Items = append(a.Items, Item{f.home.Path, f.decl.Name, a.relative(f.decl.File), line, kind, hotspots.Percent(share), message, change})
	}
}

func (a *adviser) relative(file string) string {
	if rel, err := filepath.Rel(a.Dir, file); err == nil {
		return filepath.ToSlash(rel)
	}
	return file
}
