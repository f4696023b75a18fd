package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// A snapshot is one side of a comparison, read from a build or from facts files.
type snapshot struct {
	side Side
	// dir is the folder that reported paths are relative to. It is empty for
	// facts, whose paths are relative from the start.
	dir string
	// packages has the import paths that are compared. The value is compiler
	// output of that package that was not understood, and is usually empty.
	packages map[string]string
	// funcs has several functions under one key for the shapes of a generic function, and for init.
	funcs map[funcKey][]*function
	// skipped counts the generic functions that have no instance, and so no code.
	skipped int
}

func newSnapshot(side Side, dir string) *snapshot {
	return &snapshot{side: side, dir: dir, packages: map[string]string{}, funcs: map[funcKey][]*function{}}
}

// add adds f unless it is there already. Each package that uses a shape of a
// generic function compiles it, and a test compiles its package a second time.
func (s *snapshot) add(f *function) {
	local := sym.LocalName(f.symbol)
	if !slices.ContainsFunc(s.funcs[f.key], func(other *function) bool { return sym.LocalName(other.symbol) == local }) {
		s.funcs[f.key] = append(s.funcs[f.key], f)
	}
}

func (s *snapshot) hasPackage(path string) bool {
	_, ok := s.packages[path]
	return ok
}

// locate drops the column, which is known only where the compiler's messages were fetched.
func (s *snapshot) locate(pos source.Pos) finding.Location {
	return finding.Locate(s.dir, pos.WholeLine())
}

// A funcKey is what stays the same while a function is edited, or moved within
// its package. Its name is "F" or "T.M", whether or not the receiver is a pointer.
type funcKey struct{ path, variant, name string }

func (k funcKey) compare(other funcKey) int {
	return cmp.Or(cmp.Compare(k.path, other.path), cmp.Compare(k.name, other.name), cmp.Compare(k.variant, other.variant))
}

// variantOf tells apart the compiles of a package whose code can differ. With PGO
// the go command compiles p once for each command, as "p [example.com/cmd]". The
// compile for a test, "p [p.test]", has the same code as p, and so is no variant.
func variantOf(id, importPath string) string {
	if strings.HasSuffix(id, ".test]") {
		return ""
	}
	return strings.TrimPrefix(id, importPath)
}

// A function is one compiled function with its closures. Each shape of a generic function is one.
type function struct {
	key funcKey
	// name is "F", "T.M" or "(*T).M".
	name, symbol string
	at           finding.Location
	// compiledIn is an import path. For a generic function it can be that of a package that uses it.
	compiledIn string
	reader
}

// A reader gets what is known of a function when it is asked for. The two
// implementations are buildReader and factsReader.
type reader interface {
	size() int
	frame() int
	// verdict is the inliner's. It is not Known where the compiler's messages were not fetched.
	verdict() program.Verdict
	// leaks reports false where the compiler's messages were not fetched.
	leaks() (list []program.Leak, known bool)
	// features are what the function is recognised by under another name: see compare.Likest.
	features() []string
	body() *body
}

// built returns what only a build knows of f, or nil if f is from a facts file.
func (f *function) built() *buildReader {
	r, _ := f.reader.(*buildReader)
	return r
}

// shape returns the type arguments of a generic function, as in "[int]".
func (f *function) shape() string { return sym.Shape(f.symbol) }

// title names f in a message.
func (f *function) title() string { return f.name + clip(f.shape()) }

// clip shortens a type or an expression, which can run to thousands of bytes.
func clip(text string) string { return wording.Clip(text, 60) }

// hasUniqueName is false for init and _, of which a package can have any number.
func (f *function) hasUniqueName() bool { return f.name != "init" && f.name != "_" }

// linkPath is the package as symbols spell it: its import path, or "main".
func (f *function) linkPath() string { return sym.Package(f.symbol) }

// short names a symbol for a reader of f's package.
func (f *function) short(symbol string) string { return sym.ShortName(symbol, f.linkPath()) }

// calleeKey returns the key of a function that f calls. All the closures of one
// function share a key, because adding a closure renumbers those after it.
func (f *function) calleeKey(symbol string) funcKey {
	path, name := sym.Split(symbol)
	if path == "main" {
		path = f.key.path
	}
	if sym.IsClosure(name) {
		name = sym.TrimClosure(name) + ".func"
	}
	return funcKey{path, f.key.variant, sym.PlainName(name)}
}

// A body is what the machine code of a function and its closures contains.
type body struct {
	// gap is compiler output that was not understood. If it is set, the rest may be incomplete.
	gap   string
	sites []site
	// inlined has an entry for each inlined call, at any depth. Its position is
	// the line of the function itself that leads to the call.
	inlined []site
	// elided has the inlined calls that left no instruction. Only the compiler's
	// messages tell of those, so their callees are spelt as there, and not as symbols.
	elided []site
}

// of returns a new list of the sites of one kind.
func (b *body) of(kind Kind) []site {
	return filter(b.sites, func(s site) bool { return s.kind == kind })
}

// A site is one thing that costs at run time: a program.Site, or what facts files record of one.
type site struct {
	// Site is what it is recognised by on the other side.
	compare.Site
	kind Kind
	pos  source.Pos
	// what describes it, where its kind does not say enough.
	what string
	// callee is the symbol that it calls, if any.
	callee string
	// through has the symbols of the inlined functions that it is in, outermost first.
	through []string
	// innerText is the text of its line in the innermost of those that is in the main module.
	innerText string
	// escapes marks the allocation of a value that escape analysis sent to the heap.
	escapes bool
	// exempt marks a site that never regresses: see edit.isExempt.
	exempt bool
	// model is nil for a site from a facts file.
	model *program.Site
	// garbage is set for the sites that garbageOf returns. It leads to the allocation.
	garbage *checks.Garbage
	// was is set by worseSites, for a site that the old side had too but ran less often.
	was *compare.Site
}

// filter returns a new list of the sites that keep accepts.
func filter(sites []site, keep func(site) bool) (kept []site) {
	for _, s := range sites {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// firstGap returns the first of the gaps that could hide a site, or "".
// A gap in line numbers cannot, since the site is still counted.
func firstGap(gaps ...facts.Gap) string {
	for _, gap := range gaps {
		if gap.Kind != facts.GapLines {
			return cmp.Or(gap.Text, string(gap.Kind))
		}
	}
	return ""
}
