package program

// This file has what a host provides, and the loop that fetches evidence from it.

import (
	"errors"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A Unit is one compile of a package, as its host knows it.
type Unit struct {
	policy.Package
	// ID is the import path, with the go command's suffix for a test or PGO
	// variant, as in "p [p.test]".
	ID string
	// Directives marks a package that may have directives, and whose directives count.
	Directives bool
	// ProbesOnly marks a package that is in the build only because a test has directives: the
	// test itself, or one of its imports. Only what is asserted in test files is judged in it.
	ProbesOnly bool
	// Unjudged names the flag that makes this not the code that ships, such as "-race".
	Unjudged string
	// Tags is the go command's -tags.
	Tags []string
	// Configuration keeps apart the units of a build that has several, as for two platforms.
	Configuration string
	// Original is the imported unit to which this one adds test files. What they share was judged there.
	Original *Unit
	// NotInlinable are symbols that must inline and cannot, as its own judge found.
	NotInlinable []string
	Imports      []*Unit
	Source       source.Package
	// Names maps the compiler's names for files to their paths, where neither
	// the folder nor the import path would tell.
	Names map[string]string

	// Archive opens the compiled package. It, or its result, is nil where that is out of reach.
	Archive func() (*object.Archive, error)
	// Target and Assembly stand in for the archive's own, if set.
	Target   *object.Header
	Assembly func() ([]*code.Func, error)
	// Evidence is what the compiler has printed of it so far, or nil.
	Evidence *output.Evidence

	// What has been read from the archive lasts from one round to the next.
	objectCode code.Set
	objectRead bool
	decoded    map[int]*code.Func
	inlined    map[string]bool
	declared   *decl.Package
}

// Has reports whether the evidence is at hand.
func (u *Unit) Has(need output.Need) bool { return u.have()&need == need }

func (u *Unit) have() output.Need {
	if u.Evidence == nil {
		return 0
	}
	return u.Evidence.Has
}

// variant returns the suffix of the ID, which is "" for the plain package.
func (u *Unit) variant() string { return strings.TrimPrefix(u.ID, u.Path) }

// A Request is the evidence that a unit is to have, what it has already included.
type Request struct {
	Unit *Unit
	Need output.Need
}

// A Build is what there is to read.
type Build struct {
	// Units are judged. Imported were judged elsewhere, and are read for what they
	// ask of Units, and for the code that Units call.
	Units, Imported []*Unit
	// Whole says that no other package will be compiled, so that what has not
	// been seen by the end is missing: an instance, or the use of an allow.
	Whole bool
	// Partial says that the main module has packages that are not in the build.
	Partial bool
	// FollowsCalls says that the judge of a later package may read the code of Units.
	FollowsCalls bool
	// LeftOut counts the directives in the files that are not compiled.
	LeftOut int
	// GOROOT is what object files abbreviate as "$GOROOT".
	GOROOT string
	// Fetch sets the Evidence of the units for which it can get it. It may be nil.
	Fetch func([]Request) error
	// FetchCosts returns a breakdown for each request, or nil where it cannot get one. It may be nil.
	FetchCosts func([]CostRequest) ([]*cost.Breakdown, error)

	// These last from one round to the next.
	decls *decl.World
	flow  *flow.World
	// FetchesImports says that Fetch also serves Imported.
	FetchesImports bool
}

// Settle calls read until it wants no evidence that can still be had. Each round
// has a new Program, so read must keep nothing of an earlier one.
func (b *Build) Settle(read func(*Program)) error {
	for {
		p := newProgram(b)
		read(p)
		if len(p.errs) > 0 {
			return errors.Join(slices.CompactFunc(p.errs, func(a, b error) bool { return a.Error() == b.Error() })...)
		}
		var requests []Request
		for _, pkg := range p.Packages {
			if need := pkg.wanted | pkg.optional; pkg.Fetchable() && !pkg.Has(need) {
				requests = append(requests, Request{pkg.Unit, need | pkg.have()})
			}
		}
		if len(requests) == 0 || b.Fetch == nil {
			return nil
		}
		if err := b.Fetch(requests); err != nil {
			return err
		}
		// If the host could serve no request, another round would give the same answers.
		if !slices.ContainsFunc(requests, func(r Request) bool { return r.Unit.Has(r.Need) }) {
			return nil
		}
	}
}

// Require fetches evidence of the units, all at once.
func (b *Build) Require(units []*Unit, need output.Need) error {
	return b.Settle(func(p *Program) {
		for _, u := range units {
			p.Package(u).Want(need)
		}
	})
}
