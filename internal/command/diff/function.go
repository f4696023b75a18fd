package diff

import (
	"cmp"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// A snapshot is one side, whether it is read from the model or from facts files.
type snapshot struct {
	Side
	// packages has the import paths that are compared, each with what was not understood of it.
	packages map[string]string
	// funcs has several under one key for the shapes of a generic function, and for init.
	funcs map[funcKey][]*function
}

// A funcKey is what stays the same while a function is edited or moved in its package.
type funcKey struct{ path, variant, name string }

func (k funcKey) compare(other funcKey) int {
	return cmp.Or(cmp.Compare(k.path, other.path), cmp.Compare(k.name, other.name), cmp.Compare(k.variant, other.variant))
}

// variantOf tells apart the compiles of a package whose code can differ. A test's does not.
func variantOf(id, importPath string) string {
	if suffix := strings.TrimPrefix(id, importPath); !strings.HasSuffix(suffix, ".test]") {
		return suffix
	}
	return ""
}

// A function is one compiled function, in one shape.
type function struct {
	key funcKey
	// name is "F", "T.M" or "(*T).M".
	name, symbol string
	at           Location
	// compiledIn is an import path, which for a generic function need not be its own.
	compiledIn string
	reader
}

// A reader gets what is known of a function, and only when asked.
type reader interface {
	size() int
	frame() int
	// verdict is not Known where the compiler was not asked.
	verdict() program.Verdict
	// leaks reports false where the compiler was not asked.
	leaks() (list []leak, known bool)
	// features are what it is recognised by under another name.
	features() []string
	body() *body
}

// A body is the machine code of a function and its closures.
type body struct {
	// gap is something that was not understood.
	gap   string
	sites []site
	// inlined has a site for each inlined call, at the line of the function through which it came.
	inlined []site
	// elided are the inlined calls that left no instruction. Their callees are not symbols, but as messages name them.
	elided []site
}

// A site is a program.Site, or what facts files have of one.
type site struct {
	compare.Site
	kind Kind
	at   Location
	// what says what it is, if its kind does not say enough.
	what   string
	callee string
	// through are the symbols of the other functions that were inlined at it, outermost first.
	through []string
	// inner is the line of the innermost of those that the main module has.
	inner string
	// escapes marks the allocation of a value that escape analysis sent to the heap.
	escapes bool
	// spared marks a site that never regresses.
	spared bool
	// model is nil for facts.
	model *program.Site
}

// A leak is a parameter that reaches the heap.
type leak struct {
	program.Leak
	at   Location
	flow []Note
}

func (s *snapshot) add(f *function) {
	// Each package that uses a shape compiles it, and a test compiles its package again.
	local := sym.LocalName(f.symbol)
	if !slices.ContainsFunc(s.funcs[f.key], func(other *function) bool { return sym.LocalName(other.symbol) == local }) {
		s.funcs[f.key] = append(s.funcs[f.key], f)
	}
}

// shape returns the type arguments in the symbol, if any.
func (f *function) shape() string { return sym.TypeArgs(f.symbol) }

// title is the name with its shape, cut to a length that people read.
func (f *function) title() string {
	return f.name + clip(strings.ReplaceAll(f.shape(), "go.shape.", ""))
}

func clip(text string) string { return wording.Clip(text, 60) }

// isNamed is false for init and _, of which a package can have any number.
func (f *function) isNamed() bool { return f.name != "init" && f.name != "_" }

func (f *function) linkPath() string {
	linkPath, _ := sym.Split(f.symbol)
	return linkPath
}

// isExported reports whether another package can call f by name.
func (f *function) isExported() bool {
	return f.linkPath() != "main" && !strings.HasSuffix(f.at.File, "_test.go") &&
		!slices.ContainsFunc(strings.Split(f.key.name, "."), func(name string) bool { return !token.IsExported(name) })
}

// calleeKey identifies a function that f calls. All the closures of a function
// share a key, since their numbers shift.
func (f *function) calleeKey(symbol string) funcKey {
	pkg, name := sym.Split(symbol)
	if pkg == "main" {
		pkg = f.key.path
	}
	if holder := sym.TrimClosure(name); holder != name {
		name = holder + ".func"
	}
	return funcKey{pkg, f.key.variant, sym.PlainName(name)}
}

func (f *function) short(symbol string) string { return sym.ShortName(symbol, f.linkPath()) }

// A pair is one function on both sides.
type pair struct{ old, now *function }

// match pairs the functions by name, and those that are left by their code.
func match(old, now *snapshot) (pairs []pair, removed, added []*function) {
	keys := maps.Clone(old.funcs)
	maps.Copy(keys, now.funcs)
	var gone, fresh []*function
	for _, key := range slices.SortedFunc(maps.Keys(keys), funcKey.compare) {
		paired, left, right := matchNamesakes(old.funcs[key], now.funcs[key])
		// A shape that comes or goes is no rename.
		if pairs = append(pairs, paired...); len(paired) > 0 && paired[0].now.isNamed() {
			removed, added = append(removed, left...), append(added, right...)
		} else {
			gone, fresh = append(gone, left...), append(fresh, right...)
		}
	}
	taken := map[*function]bool{}
	if len(gone) > 0 && len(fresh) > 0 {
		for i, j := range compare.Likest(featuresOf(gone), featuresOf(fresh), func(i, j int, likeness float64) bool { return isRename(gone[i], fresh[j], likeness) }) {
			pairs, taken[gone[i]], taken[fresh[j]] = append(pairs, pair{gone[i], fresh[j]}), true, true
		}
	}
	isTaken := func(f *function) bool { return taken[f] }
	return pairs, append(removed, slices.DeleteFunc(gone, isTaken)...), append(added, slices.DeleteFunc(fresh, isTaken)...)
}

func featuresOf(funcs []*function) (lists [][]string) {
	for _, f := range funcs {
		lists = append(lists, append(f.features(), strings.Fields(f.shape())...))
	}
	return lists
}

// isRename asks less likeness of a function that has kept the last word of its name.
func isRename(old, now *function, likeness float64) bool {
	last := func(f *function) string { return sym.LastName(f.key.name) }
	if old.key.variant != now.key.variant {
		return false
	} else if now.isNamed() && strings.EqualFold(last(old), last(now)) {
		return likeness >= 0.3
	}
	return likeness >= 0.6
}

// matchNamesakes pairs the functions of one name: by shape or file where it can, and then in order.
func matchNamesakes(old, now []*function) (pairs []pair, removed, added []*function) {
	if len(old) == 1 && len(now) == 1 && now[0].isNamed() {
		return []pair{{old[0], now[0]}}, nil, nil
	}
	removed, added = slices.Clone(old), slices.Clone(now)
	for _, same := range []func(a, b *function) bool{
		func(a, b *function) bool {
			return a.shape() == b.shape() && a.at.File == b.at.File && a.size() == b.size()
		},
		func(a, b *function) bool { return a.shape() == b.shape() && a.at.File == b.at.File },
		func(a, b *function) bool { return a.shape() == b.shape() && a.isNamed() },
		// A shape is renamed by any edit of the struct that it spells out.
		func(a, _ *function) bool { return a.isNamed() },
	} {
		added = slices.DeleteFunc(added, func(b *function) bool {
			i := slices.IndexFunc(removed, func(a *function) bool { return same(a, b) })
			if i >= 0 {
				pairs = append(pairs, pair{removed[i], b})
				removed = slices.Delete(removed, i, i+1)
			}
			return i >= 0
		})
	}
	return pairs, removed, added
}
