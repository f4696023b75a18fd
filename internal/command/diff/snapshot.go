// Package diff compares the facts of two builds, function by function. It goes
// by counts and content, so code that only moved is no change.
package diff

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// A Snapshot is the facts of one build.
type Snapshot struct {
	// Label names it for the reader: a revision or a folder.
	Label    string
	Packages []Package
	// File returns the path of a package's file as the reader would open it, or "" if unknown.
	File func(importPath, name string) string
	// Line returns the text of a line, or "" if unknown. It may be nil.
	Line func(importPath string, pos facts.Pos) string
}

// A Package is one compile.
type Package struct {
	// ID is the import path, with the go command's suffix for a test or PGO variant.
	ID string
	*facts.Package
	// Decls is nil for a facts file.
	Decls []*source.Func
}

// variant tells apart the compiles whose code can differ. A test's does not.
func (p Package) variant() string {
	if suffix := strings.TrimPrefix(p.ID, p.Path); !strings.HasSuffix(suffix, ".test]") {
		return suffix
	}
	return ""
}

func (p Package) target() string { return p.Go + " " + p.GOOS + "/" + p.GOARCH }

// uninstantiated counts the generic functions that have no code. Facts files do not list them.
func (s *Snapshot) uninstantiated(compiled map[funcKey][]function) int {
	generic := map[funcKey]bool{}
	for _, p := range s.Packages {
		for _, d := range p.Decls {
			if d.Generic {
				generic[funcKey{path: p.Path, name: sym.PlainName(d.Name)}] = true
			}
		}
	}
	for key := range compiled {
		delete(generic, funcKey{path: key.path, name: key.name})
	}
	return len(generic)
}

// ErrNoFacts reports a folder without facts files.
var ErrNoFacts = errors.New("no facts files: gcgate facts -o DIR writes them")

// readDir reads a folder of facts files.
func readDir(dir string) ([]Package, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for _, e := range entries {
		stem, isJSON := strings.CutSuffix(e.Name(), ".json")
		if !isJSON || e.IsDir() || strings.HasPrefix(stem, ".") {
			continue
		}
		pkg, err := facts.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		packages = append(packages, Package{ID: factsfile.ID(e.Name(), pkg), Package: pkg})
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s has %w", dir, ErrNoFacts)
	}
	for _, p := range packages {
		if first := packages[0]; p.target() != first.target() {
			return nil, fmt.Errorf("%s mixes builds: %s is from %s, and %s from %s: write the facts into an empty folder", dir, first.ID, first.target(), p.ID, p.target())
		}
	}
	slices.SortStableFunc(packages, func(a, b Package) int { return strings.Compare(a.ID, b.ID) })
	return packages, nil
}

// A funcKey is what stays the same while a function is edited or moved in its package.
type funcKey struct{ path, variant, name string }

// A function is one compiled function, in one shape.
type function struct {
	*facts.Func
	key      funcKey
	snapshot *Snapshot
	// compiledIn is an import path, which for a generic function need not be its own.
	compiledIn string
}

// index groups the functions of s. A group has several for the shapes of a
// generic function, and for init.
func (s *Snapshot) index() map[funcKey][]function {
	groups := map[funcKey][]function{}
	type compiled struct {
		funcKey
		symbol string
	}
	seen := map[compiled]bool{}
	for _, p := range s.Packages {
		for _, fn := range p.Funcs {
			key := funcKey{p.Path, p.variant(), sym.PlainName(fn.Name)}
			if fn.Origin != "" {
				key.path = fn.Origin
			}
			// Each package that uses a shape compiles it, and a test compiles its package again.
			if id := (compiled{key, sym.LocalName(fn.Symbol)}); !seen[id] {
				seen[id], groups[key] = true, append(groups[key], function{fn, key, s, p.Path})
			}
		}
	}
	return groups
}

// pair matches the members of a group: by shape or file where it can, and then in order.
func pair(old, now []function) (pairs [][2]function, removed, added []function) {
	removed, added = slices.Clone(old), slices.Clone(now)
	// Any number of functions can be called init or _, so only their file tells them apart.
	isNamed := func(f function) bool { return f.Name != "init" && f.Name != "_" }
	for _, same := range []func(a, b function) bool{
		func(a, b function) bool { return a.shape() == b.shape() && a.File == b.File && a.Size == b.Size },
		func(a, b function) bool { return a.shape() == b.shape() && a.File == b.File },
		func(a, b function) bool { return a.shape() == b.shape() && isNamed(a) },
		// A shape is renamed by any edit of the struct that it spells out.
		func(a, b function) bool { return isNamed(a) },
	} {
		added = slices.DeleteFunc(added, func(b function) bool {
			i := slices.IndexFunc(removed, func(a function) bool { return same(a, b) })
			if i >= 0 {
				pairs = append(pairs, [2]function{removed[i], b})
				removed = slices.Delete(removed, i, i+1)
			}
			return i >= 0
		})
	}
	return pairs, removed, added
}

// shape returns the type arguments in the symbol, if any.
func (f function) shape() string { return sym.TypeArgs(f.Symbol) }

// title is the name with its shape, cut to a length that people read.
func (f function) title() string {
	return f.Name + clip(strings.ReplaceAll(f.shape(), "go.shape.", ""))
}

func clip(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

func (f function) locate(pos facts.Pos) Location {
	if pos.File == "" {
		pos = f.Pos
	}
	at := Location{File: f.snapshot.File(f.key.path, pos.File), Line: pos.Line}
	if at.File == "" {
		at.File = path.Join(f.key.path, pos.File)
	}
	return at
}

// anchor is what a line of f is recognised by in the other snapshot: its text,
// or else its distance from the start of the function.
func (f function) anchor(pos facts.Pos) string {
	if f.snapshot.Line != nil {
		if text := strings.TrimSpace(f.snapshot.Line(f.key.path, pos)); text != "" {
			return text
		}
	}
	return fmt.Sprint(pos.Line - f.Line)
}

// calleeKey identifies a function that f calls. All the closures of a function
// share a key, since their numbers shift.
func (f function) calleeKey(symbol string) funcKey {
	pkg, name := sym.Split(symbol)
	if pkg == "main" {
		pkg = f.key.path
	}
	if holder := sym.TrimClosure(name); holder != name {
		name = holder + ".func"
	}
	return funcKey{pkg, f.key.variant, sym.PlainName(name)}
}

// isOwn reports whether symbol is f or one of its closures. Facts files do not say.
func (f function) isOwn(symbol string) bool {
	pkg, name := sym.Split(symbol)
	ownPkg, ownName := sym.Split(f.Symbol)
	return pkg == ownPkg && (name == ownName || sym.IsClosureOf(name, ownName))
}

func (f function) short(symbol string) string {
	pkg, _ := sym.Split(f.Symbol)
	return sym.ShortName(symbol, pkg)
}
