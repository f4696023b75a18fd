package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/wording"
)

// A Kind says what changed. The kinds of sites have the same names as in package program.
type Kind string

// The kinds that can fail.
const (
	// Inlinable is a function that the compiler can inline on one side only.
	Inlinable Kind = "inlinable"
	// Inline is a call that is inlined on one side only. Old and New count the calls that remain.
	Inline Kind = "inline"
	// Leak is a parameter of an exported function that reaches the heap on one side only.
	Leak  Kind = "leak"
	Frame Kind = "frame"
	// Defer is a deferred call, whatever it calls.
	Defer Kind = "defer"

	Alloc   = Kind(program.Alloc)
	Bounds  = Kind(program.Bounds)
	Call    = Kind(program.Call)
	Dynamic = Kind(program.Dynamic)
	Barrier = Kind(program.Barrier)
	Copy    = Kind(program.Copy)
)

// The other kinds. Gap is compiler output that was not understood, and the rest are only listed.
const (
	Gap     Kind = "gap"
	Added   Kind = "added"
	Removed Kind = "removed"
	Renamed Kind = "renamed"
	Cost    Kind = "cost"
	Size    Kind = "size"
)

// A siteKind is a kind that is compared site by site, with the noun for its sites.
type siteKind struct {
	kind      Kind
	one, many string
}

var siteKinds = []siteKind{
	{Alloc, "allocation", "allocations"},
	{Bounds, "bounds check", "bounds checks"},
	{Dynamic, "dynamic call", "dynamic calls"},
	{Defer, "defer", "defers"},
	{Barrier, "write barrier", "write barriers"},
	{Call, "call", "calls"},
	{Kind(program.NilCheck), "nil check", "nil checks"},
	{Copy, "copy", "copies"},
	{Kind(program.Spill), "spill", "spills"},
	{Kind(program.Divide), "division", "divisions"},
}

// phrase words a number of sites that run at least so often, as in "2 bounds checks in a loop".
func (k siteKind) phrase(n int, least program.Frequency) string {
	return wording.Quantity(n, k.one, k.many) + howOften(least)
}

// howOften is empty for the frequencies below Always, since a count from there up includes nearly all sites.
func howOften(least program.Frequency) string {
	return [...]string{program.Always: " in every call", program.Loop: " in a loop"}[least]
}

// needsListing reports whether the object file does not show the sites of k, so that they take another compile.
func (k Kind) needsListing() bool { return program.Kind(k).Needs() != 0 }

// isOnRequest reports whether k is compared only if -fail-on names it. Those are the
// kinds that take another compile, and plain calls, of which nearly every edit adds one.
func (k Kind) isOnRequest() bool { return k.needsListing() || k == Call }

// isInFacts reports whether facts files list the sites of k.
func (k Kind) isInFacts() bool { return !k.needsListing() && k != Barrier }

// isCheap reports whether a site of k costs only a few instructions. It then matters
// only where the function's own code is hot, however much time its callees take.
func (k Kind) isCheap() bool { return k.needsListing() || k == Barrier || k == Bounds }

// DefaultKinds returns the kinds that fail unless others are named.
func DefaultKinds() []Kind { return []Kind{Inlinable, Inline, Alloc, Bounds, Leak, Frame} }

// FailingKinds returns the kinds that can fail, starting with the default ones.
func FailingKinds() []Kind {
	kinds := DefaultKinds()
	for _, k := range siteKinds {
		if !slices.Contains(kinds, k.kind) {
			kinds = append(kinds, k.kind)
		}
	}
	return kinds
}

// ParseKinds reads the value of -fail-on: a list of kinds, "default" and "none".
func ParseKinds(text string) (kinds []Kind, err error) {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
	if len(words) == 0 {
		// An empty list is more likely an unset variable than a way to say "none".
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

// JoinKinds writes a list of kinds with commas.
func JoinKinds(kinds []Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", ", ")
}
