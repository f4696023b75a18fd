package check

import (
	"index/suffixarray"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// fewNames is how many it is quicker to look for in the text of a package, than
// to parse all its files.
const fewNames = 32

// An index finds the items whose names contain some text. It is built only once
// there have been enough questions to pay for it.
type index[T any] struct {
	all   []T
	names func(T) string

	asked int
	// The names of each item are a line of the array, which ends at ends[i].
	array *suffixarray.Index
	ends  []int
}

type declIndex = index[*source.Func]

func newDeclIndex(decls []*source.Func) *declIndex {
	return &declIndex{all: decls, names: func(d *source.Func) string { return sym.PlainName(d.Name) + "\n" + sym.PlainName(d.Alias) }}
}

// candidates returns at least the items that g names, in the order of all.
func (x *index[T]) candidates(g policy.Glob) []T {
	parts := strings.Split("\n"+g.String()+"\n", "*")
	return x.containing(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }))
}

func (x *index[T]) containing(text string) (items []T) {
	if x.asked++; x.asked <= fewNames || strings.TrimSpace(text) == "" {
		return x.all
	}
	if x.array == nil {
		var lines []byte
		for _, item := range x.all {
			lines = append(lines, "\n"+x.names(item)+"\n"...)
			x.ends = append(x.ends, len(lines))
		}
		x.array = suffixarray.New(lines)
	}
	found := x.array.Lookup([]byte(text), -1)
	for i, offset := range found {
		found[i], _ = slices.BinarySearch(x.ends, offset+1)
	}
	slices.Sort(found)
	for _, i := range slices.Compact(found) {
		items = append(items, x.all[i])
	}
	return items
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
