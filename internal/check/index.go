package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// fewNames is how many it is quicker to look for in the text of a package, than
// to parse all its files.
const fewNames = 32

// A declIndex finds declarations by the start of their plain names.
type declIndex struct {
	all    []*source.Func
	sorted []indexedName
}

type indexedName struct {
	name string
	// decl indexes all.
	decl int
}

func newDeclIndex(decls []*source.Func) *declIndex {
	index := &declIndex{all: decls}
	for i, d := range decls {
		if index.sorted = append(index.sorted, indexedName{sym.PlainName(d.Name), i}); d.Alias != "" {
			index.sorted = append(index.sorted, indexedName{sym.PlainName(d.Alias), i})
		}
	}
	slices.SortFunc(index.sorted, func(a, b indexedName) int { return cmp.Compare(a.name, b.name) })
	return index
}

// candidates returns at least the functions that g names, in the order of all.
func (index *declIndex) candidates(g policy.Glob) (decls []*source.Func) {
	start, _, wild := strings.Cut(g.String(), "*")
	if start == "" {
		return index.all
	}
	first, _ := slices.BinarySearchFunc(index.sorted, start, func(e indexedName, start string) int { return cmp.Compare(e.name, start) })
	var found []int
	for _, e := range index.sorted[first:] {
		if !strings.HasPrefix(e.name, start) || !wild && e.name != start {
			break
		}
		found = append(found, e.decl)
	}
	slices.Sort(found)
	for _, i := range found {
		decls = append(decls, index.all[i])
	}
	return decls
}

// needle returns text that the declaration of every match of g contains. That is
// not the type, which a method that is declared through an alias need not spell.
func needle(g policy.Glob) string {
	last := g.String()[strings.LastIndexAny(g.String(), "./")+1:]
	if strings.HasSuffix(last, "*") {
		return "" // All the rest may be part of the type.
	}
	return last[strings.LastIndexByte(last, '*')+1:]
}
