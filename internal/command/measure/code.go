package measure

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A target is the function to measure, in the build of one variant.
type target struct {
	decl   *source.Func
	home   *program.Package
	shapes []*program.Func
	// users are its package and those that import it, at any depth. No other code can change.
	users []*program.Unit
}

// newTarget takes the shapes of one function.
func newTarget(shapes []annotate.Target) *target {
	t := &target{decl: shapes[0].Decl, home: shapes[0].Home, shapes: annotate.Compiled(shapes)}
	isHome := func(p *program.Package) bool { return p.Path == t.home.Path }
	for _, p := range t.home.Program.Packages {
		if isHome(p) || slices.ContainsFunc(slices.Collect(p.Below), isHome) {
			t.users = append(t.users, p.Unit)
		}
	}
	t.users = asTested(t.users)
	return t
}

// asTested returns one variant of each package: that of a test, which has all the code of the plain one.
func asTested(units []*program.Unit) (kept []*program.Unit) {
	for _, u := range units {
		if i := slices.IndexFunc(kept, func(old *program.Unit) bool { return old.Path == u.Path }); i < 0 {
			kept = append(kept, u)
		} else if u.Test {
			kept[i] = u
		}
	}
	return kept
}

// calls returns the direct calls of the function, apart from those in the compiler's method wrappers.
func (t *target) calls() (sites []*program.Site) {
	isTarget := func(symbol string) bool {
		return slices.ContainsFunc(t.shapes, func(f *program.Func) bool { return f.Main.Symbol == symbol })
	}
	for _, u := range t.users {
		for _, c := range t.home.Program.Package(u).Users(isTarget) {
			for _, s := range c.Sites() {
				if isTarget(s.Callee) && (!c.Wrapper || sym.IsClosure(c.Symbol)) {
					sites = append(sites, s)
				}
			}
		}
	}
	return sites
}

// code is the figures by which the machine code of two variants is compared.
type code struct {
	// bytes is the size of the users' code outside test files.
	bytes int
	// calls counts the calls of the function that remain, and copies those that were inlined.
	calls, copies int
	// bounds counts the bounds checks of the function, and packageBounds those of its package.
	bounds, packageBounds int
	// inlined has the inlined calls of every function.
	inlined annotate.CopyIndex
}

func (t *target) code() code {
	c := code{calls: len(t.calls()), inlined: annotate.CountCopies(t.home.Program, t.users)}
	for _, f := range t.shapes {
		c.copies += c.inlined.Of(f).Places
		c.bounds += f.Count(program.Bounds)
	}
	for _, u := range t.users {
		for _, code := range t.home.Program.Package(u).Codes() {
			if !strings.HasSuffix(code.Pos.File, "_test.go") {
				c.bytes += code.Size
			}
		}
	}
	for _, f := range t.home.Funcs() {
		if !f.Decl.Test {
			c.packageBounds += f.Count(program.Bounds)
		}
	}
	return c
}
