package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/program"
)

// A Kind says what changed. Each program.Kind in siteKinds is one too.
type Kind string

// The kinds.
const (
	// Inlinable is a function that the compiler can inline on one side only.
	Inlinable Kind = "inlinable"
	// Inline is a call that is inlined on one side only. Old and New count the calls that remain.
	Inline Kind = "inline"
	Alloc       = Kind(program.Alloc)
	Bounds      = Kind(program.Bounds)
	// Leak is a parameter of an exported function that reaches the heap on one side only.
	Leak  Kind = "leak"
	Frame Kind = "frame"
	// Defer is the kind of a deferred call, whatever it calls.
	Defer Kind = "defer"
	// Gap is compiler output that was not understood.
	Gap     Kind = "gap"
	Added   Kind = "added"
	Removed Kind = "removed"
	Renamed Kind = "renamed"
	Cost    Kind = "cost"
	Size    Kind = "size"
)

// A siteKind is a kind that is compared site by site.
type siteKind struct {
	Kind
	one, many string
	// inFacts says that facts files have its sites.
	inFacts bool
}

var siteKinds = []siteKind{
	{Alloc, "allocation", "allocations", true},
	{Bounds, "bounds check", "bounds checks", true},
	{Kind(program.Dynamic), "dynamic call", "dynamic calls", true},
	{Defer, "defer", "defers", true},
	{Kind(program.Barrier), "write barrier", "write barriers", false},
	{Kind(program.Call), "call", "calls", true},
	{Kind(program.NilCheck), "nil check", "nil checks", false},
	{Kind(program.Copy), "copy", "copies", false},
	{Kind(program.Spill), "spill", "spills", false},
	{Kind(program.Divide), "division", "divisions", false},
}

// onRequest marks the kinds that are compared only if they fail: those that take
// a listing, and plain calls, of which nearly every edit adds one.
func (k siteKind) onRequest() bool {
	return program.Kind(k.Kind).Needs() != 0 || k.Kind == Kind(program.Call)
}

// isInstruction marks the kinds that cost a few instructions, and so matter only
// where the function's own code is hot, whatever its callees take.
func (k Kind) isInstruction() bool {
	return k == Bounds || k == Kind(program.Barrier) || program.Kind(k).Needs() != 0
}

// DefaultKinds returns the kinds that fail unless others are named.
func DefaultKinds() []Kind { return []Kind{Inlinable, Inline, Alloc, Bounds, Leak, Frame} }

// FailingKinds returns the kinds that can fail.
func FailingKinds() []Kind {
	kinds := DefaultKinds()
	for _, k := range siteKinds {
		if !slices.Contains(kinds, k.Kind) {
			kinds = append(kinds, k.Kind)
		}
	}
	return kinds
}

// kindOrder is the order in which kinds are listed.
var kindOrder = append(FailingKinds(), Gap, Added, Removed, Renamed, Cost, Size)

// ParseKinds reads a list of kinds, in which "default" and "none" can stand too.
func ParseKinds(text string) (kinds []Kind, err error) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })
	if len(words) == 0 {
		words = []string{""}
	}
	for _, word := range words {
		switch {
		case word == "default":
			kinds = append(kinds, DefaultKinds()...)
		case slices.Contains(FailingKinds(), Kind(word)):
			kinds = append(kinds, Kind(word))
		case word != "none":
			return nil, fmt.Errorf("-fail-on: unknown kind %q: want default, none or any of %s", word, JoinKinds(FailingKinds()))
		}
	}
	return kinds, nil
}

// JoinKinds writes a list of kinds for a reader.
func JoinKinds(kinds []Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", ", ")
}
