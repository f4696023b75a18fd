package advise

import (
	"slices"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A function is one that is both in the profile and in the source.
type function struct {
	name hotspots.Name
	decl *source.Func
	home *program.Package
	// shapes has its code. It is empty for a generic function that nothing instantiates.
	shapes []*program.Func
	// lines has the samples by today's line numbers, which are shift more than the profile's.
	lines map[int]*hotspots.Line
	shift int
}

// find returns the function that a profile names, or nil if the source has none or several.
func (a *adviser) find(name hotspots.Name) *function {
	if f, known := a.funcs[name]; known {
		return f
	}
	a.funcs[name] = nil
	targets := annotate.Targets(a.program, a.packages[name.Package], func(d *source.Func) bool { return sym.PlainName(d.Name) == name.Func })
	if len(targets) > 0 && targets[0].Decl.Pos == targets[len(targets)-1].Decl.Pos {
		d := targets[0].Decl
		a.funcs[name] = &function{name, d, targets[0].Home, annotate.Compiled(targets), a.Profile.Lines(name, d.Line), a.Profile.Shift(name, d.Line)}
	}
	return a.funcs[name]
}

// hotFuncs returns the functions of the named packages that are hot, counting their callees.
func (a *adviser) hotFuncs() (hot []*function) {
	for _, name := range a.Profile.Names() {
		if !a.isNamed(name.Package) {
			continue
		}
		time := a.Profile.Func(name)
		if !a.isHot(time.WithCallees) {
			continue
		}
		// A hot function without code is reported, so that no advice does not read as nothing to gain.
		switch f := a.find(name); {
		case f != nil && len(f.shapes) > 0:
			hot = append(hot, f)
		case f != nil && a.isHot(time.Own) && !f.decl.Bodyless:
			a.result.Gaps = append(a.result.Gaps, name.Short()+" is generic, and nothing in this build instantiates it: pass -test if tests do")
		case f == nil && a.isHot(time.Own) && !a.Profile.IsTest(name) && name.Func != sym.Init:
			a.result.Gaps = append(a.result.Gaps, name.Short()+" is not in these packages: pass -test if it is in a test file, or record a new profile")
		}
	}
	return hot
}

func (f *function) at(line int) source.Pos { return source.Pos{File: f.decl.File, Line: line} }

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

// loopsAt reports whether a line is the head of a loop, or is in one. It asks the
// source and not Site.InLoop, because most lines with samples have no site.
func (f *function) loopsAt(line int) bool {
	return slices.ContainsFunc(f.decl.NodesAt(f.at(line)), func(n *source.Node) bool { return n.Repeats || n.IsLoop() })
}

// outsideLoops returns the time that f's machine code spends outside its loops. That is
// all that inlining f can affect, since its loops take as long however it is called.
func (f *function) outsideLoops() (share float64) {
	for number, line := range f.lines {
		if !f.loopsAt(number) {
			share += line.WithInlined
		}
	}
	return share
}

// short names a symbol of the profile for a reader of f's package. The profile of
// a command's test has the command's import path where the command itself has "main".
func (f *function) short(symbol string) string {
	if hotspots.NameOf(symbol).Package == f.name.Package {
		return sym.ShortName(symbol, f.name.Package)
	}
	return sym.ShortName(symbol, f.home.LinkPath)
}
