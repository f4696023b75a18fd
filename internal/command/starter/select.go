package starter

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// The most functions that a first policy names, so that people read it.
const (
	maxGuessed = 12
	maxHot     = 40
)

// A function is one that a rule can name.
type function struct {
	unit *program.Unit
	decl *source.Func
	// code has one entry for each shape that was compiled.
	code []*program.Func
	// inlined counts the calls of it that were inlined, and inLoops those of them in a loop.
	inlined, inLoops int
	// comment follows its name in the policy, and says why it was picked. It may be empty.
	comment string
	// unfit says why no rule can be written for it, if none can.
	unfit string
}

func (f *function) name() string { return sym.PlainName(f.decl.Name) }

func (f *function) exported() bool { return token.IsExported(sym.LastName(f.name())) }

// pattern names f's package in a policy that lies in dir.
func (f *function) pattern(dir string) string {
	switch rel := finding.Relative(dir, f.unit.Dir); {
	case !f.unit.Main || filepath.IsAbs(rel):
		return f.unit.Path
	case filepath.IsLocal(rel) && rel != ".":
		return "./" + rel
	default:
		return rel
	}
}

// bounds counts the bounds checks of the shape that has the most.
func (f *function) bounds() (most int) {
	for _, fn := range f.code {
		most = max(most, fn.Count(program.Bounds))
	}
	return most
}

// isTightLoop reports whether f has a loop, and calls nothing.
func (f *function) isTightLoop() bool {
	return slices.ContainsFunc(f.decl.Nodes(), (*source.Node).IsLoop) &&
		!slices.ContainsFunc(f.code[0].Main.Sites(), func(s *program.Site) bool { return s.IsCall() || s.Kind == program.Panic })
}

// needsTests reports whether only tests instantiate f.
func (f *function) needsTests() bool {
	return !slices.ContainsFunc(f.code, func(fn *program.Func) bool { return fn.Package.ID == fn.Package.Path }) &&
		slices.ContainsFunc(f.code, func(fn *program.Func) bool { return fn.Package.Test })
}

const uninstantiated = "it is generic, and nothing instantiates it"

// listFunctions returns the functions of the units in source order, with their code and how often they are inlined.
func listFunctions(p *program.Program, units []*program.Unit) (all []*function) {
	byKey := map[hotspots.Name]*function{}
	for _, u := range units {
		for _, d := range p.Package(u).Decls() {
			f := &function{unit: u, decl: d}
			key := hotspots.Name{Package: u.Path, Func: f.name()}
			if byKey[key] == nil && !d.Test && !d.Literal && d.Name != "init" {
				byKey[key] = f
				all = append(all, f)
			}
		}
	}
	for _, u := range units {
		find := func(symbol string) *function {
			path, name := sym.Split(symbol)
			if path == u.LinkPath {
				path = u.Path
			}
			return byKey[hotspots.Name{Package: path, Func: sym.PlainName(name)}]
		}
		for _, fn := range p.Package(u).Funcs() {
			if f := find(fn.Main.Symbol); f != nil {
				f.code = append(f.code, fn)
			}
			// Tests and other packages' instances would count the same calls again.
			if fn.Home == fn.Package && !u.Test {
				countInlined(fn, find)
			}
		}
	}
	for _, f := range all {
		switch {
		case f.decl.Generic && p.Partial:
			f.unfit = "it is generic, and a package outside this run may instantiate it in a worse shape"
		case f.decl.Generic && len(f.code) == 0:
			f.unfit = uninstantiated
		case len(f.code) == 0:
			f.unfit = "it has no Go code"
		}
	}
	return all
}

// countInlined adds the calls that fn inlines to the counts of their callees.
func countInlined(fn *program.Func, find func(symbol string) *function) {
	for _, code := range fn.Codes() {
		for _, node := range code.Inlines() {
			if callee := find(node.Callee); callee != nil && node.Call().Own {
				callee.inlined++
				if code.AsSite(node.Call().Pos).InLoop() {
					callee.inLoops++
				}
			}
		}
	}
}

// guess picks without a profile. Time is spent in loops, so it takes what is
// inlined into loops, then the loops that call nothing.
func guess(all []*function) []*function {
	all = slices.DeleteFunc(all, func(f *function) bool { return f.unfit != "" || f.needsTests() })
	tightLoop := map[*function]int{}
	for _, f := range all {
		if f.isTightLoop() {
			tightLoop[f] = 1
		}
	}
	slices.SortStableFunc(all, func(a, b *function) int {
		return cmp.Or(b.inLoops-a.inLoops, tightLoop[b]-tightLoop[a], b.inlined-a.inlined)
	})
	picked := all[:min(len(all), maxGuessed)]
	for _, f := range picked {
		switch {
		case f.inLoops > 0:
			f.comment = " # inlined in loops: " + wording.Quantity(f.inLoops, "call", "calls")
		case tightLoop[f] > 0:
			f.comment = " # a loop that calls nothing"
		case f.inlined > 0:
			f.comment = " # inlined: " + wording.Quantity(f.inlined, "call", "calls")
		}
	}
	return picked
}

// hottest picks by a profile, hottest first. It also names the hot functions that are not among
// all. Only the samples in their packages count, since the runtime's would crowd them out.
func hottest(all []*function, profile *hotspots.Profile, percent float64) (picked []*function, unknown []string) {
	byName, packages := map[hotspots.Name][]*function{}, map[string]bool{}
	for _, f := range all {
		// A command is "main" in its own profile, and has its import path in that of its tests.
		for _, path := range slices.Compact([]string{f.unit.Path, f.unit.LinkPath}) {
			name := hotspots.Name{Package: path, Func: f.name()}
			byName[name] = append(byName[name], f)
			packages[path] = true
		}
	}
	hot := profile.Within(func(pkg string) bool { return packages[pkg] }).Hottest(percent)
	slices.SortStableFunc(hot, func(a, b hotspots.Func) int { return cmp.Compare(b.WithInlined, a.WithInlined) })
	for _, h := range hot {
		if byName[h.Name] == nil && profile.IsTest(h.Name) {
			unknown = append(unknown, h.Short()+": it is in a test file")
		} else if byName[h.Name] == nil {
			unknown = append(unknown, h.Short()+": it is not in these packages under that name")
		}
		for _, f := range byName[h.Name] {
			if slices.Contains(picked, f) {
				continue
			}
			picked = append(picked, f)
			f.comment = fmt.Sprintf(" # %.1f%% of the profile", 100*h.WithInlined)
			if f.needsTests() {
				f.comment += "; only tests instantiate it, so check with -test"
			}
		}
	}
	return picked, unknown
}
