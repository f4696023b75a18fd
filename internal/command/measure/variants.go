package measure

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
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

// A variant is one way to build the benchmark.
type variant struct {
	name   string
	change driver.Change
	// describe says what the change did to the code, or "" if it did nothing.
	describe func(before, after code) string
	// Either effect says what it did, or skipped why it is not timed.
	effect, skipped string

	build *driver.Build
	code  code
	times
}

// variants returns the changes to try. Their files go into dir.
func (t *target) variants(dir string, usesPGO bool) ([]*variant, error) {
	unchecked := &variant{name: "no bounds checks", change: driver.Change{Gcflags: map[string][]string{t.home.Path: {"-B"}}}}
	unchecked.describe = func(before, after code) string {
		if after.packageBounds == before.packageBounds {
			return ""
		}
		return fmt.Sprintf("%s gone from the package, %d of them from the function",
			wording.Quantity(before.packageBounds-after.packageBounds, "check", "checks"), before.bounds-after.bounds)
	}
	var list []*variant
	// Both variants are tried if only some shapes are inlinable.
	if slices.ContainsFunc(t.shapes, func(f *program.Func) bool { return !f.Verdict().Inlinable }) {
		v, err := t.inlined(dir)
		if err != nil {
			return nil, err
		}
		if usesPGO {
			v.skipped = "this build has a PGO profile, which decides what is inlined: pass -pgo=off"
		}
		list = append(list, v)
	}
	if slices.ContainsFunc(t.shapes, func(f *program.Func) bool { return f.Verdict().Inlinable }) {
		list = append(list, t.notInlined())
	}
	return append(list, unchecked), nil
}

const noinline = "//go:noinline"

func (t *target) notInlined() *variant {
	v := &variant{name: "not inlined"}
	v.describe = func(before, after code) string {
		if after.calls <= before.calls {
			return ""
		}
		return wording.Quantity(after.calls-before.calls, "more call", "more calls")
	}
	t.edit(v, func(above []byte) []byte { return append(above, "\n"+noinline+"\n"...) })
	return v
}

// inlined gives the compiler a PGO profile in which the function's calls are hot, and
// nothing else is. That raises the inline budget for those calls alone.
func (t *target) inlined(dir string) (*variant, error) {
	v := &variant{name: "inlined"}
	v.describe = func(before, after code) string {
		if after.copies <= before.copies && after.calls >= before.calls {
			return ""
		}
		effect := fmt.Sprintf("%d of %s left", after.calls, wording.Quantity(before.calls, "call", "calls"))
		// The function's cost now counts towards each caller's, which can take that over the budget.
		if lost := before.inlined.Lost(after.inlined); len(lost) > 3 {
			effect += fmt.Sprintf("; %d other functions no longer inline", len(lost))
		} else if len(lost) > 0 {
			effect += "; no longer inlined: " + strings.Join(lost, ", ")
		}
		return effect
	}
	calls := t.calls()
	switch verdict := t.shapes[0].Verdict(); {
	case len(calls) == 0:
		v.skipped = "nothing in the benchmark's build calls it directly"
	case verdict.Reason == "marked go:noinline":
		t.edit(v, func(above []byte) []byte {
			if i := bytes.LastIndex(above, []byte(noinline)); i >= 0 {
				return slices.Delete(above, i, i+len(noinline))
			}
			return above
		})
	case verdict.Cost > cost.Max:
		v.skipped = fmt.Sprintf("the compiler inlines nothing that costs more than %d", cost.Max)
	case !verdict.Inlinable && verdict.Budget == 0:
		v.skipped = "it can never be inlined: " + verdict.Why()
	}
	// The format is cmd/internal/pgo's. A call's line counts from the start of
	// the function that it is compiled into, even if it was inlined there.
	edges := map[string]bool{}
	profile := filepath.Join(dir, "calls.pgo")
	// Every call in the profile is to be hot, and PGO's other optimisations are turned off.
	flags := []string{"-pgoprofile=" + profile, "-d=pgoinlinecdfthreshold=100,pgodevirtualize=0,alignhot=0"}
	v.change.Gcflags = map[string][]string{t.home.Path: flags}
	for _, s := range calls {
		edges[fmt.Sprintf("%s\n%s\n%d 1\n", s.Code.Symbol, s.Callee, s.Stack[len(s.Stack)-1].Line-s.Code.Pos.Line)] = true
		v.change.Gcflags[s.Code.Package.Path] = flags
	}
	return v, os.WriteFile(profile, []byte("GO PREPROFILE V1\n"+strings.Join(slices.Sorted(maps.Keys(edges)), "")), 0o666)
}

// edit gives v an overlay, in which change has rewritten the text above the function's func keyword.
func (t *target) edit(v *variant, change func(above []byte) []byte) {
	file, offset := t.home.Source.Locate(t.decl)
	src, err := file.Read()
	switch {
	case t.decl.Literal:
		v.skipped = "a function literal takes no " + noinline
	case err != nil:
		v.skipped = "its source cannot be read: " + err.Error()
	default:
		v.change.Files = map[string][]byte{file.Path: append(change(slices.Clone(src[:offset])), src[offset:]...)}
	}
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
