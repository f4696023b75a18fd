package rules

import (
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Spec says where a check can be written, and what an allow of it excuses.
// Package checks has one for each check, and documents the fields.
type Spec struct {
	Name                                string
	Argument                            policy.Argument
	OnStatements, OnClosures, OnMethods bool
	FollowsCalls                        bool
	Kinds                               []program.Kind
	Trait                               Trait
}

// A Trait is something that gcgate diff compares of a function as a whole.
type Trait uint8

// The traits. The zero value is none.
const (
	Inlinability Trait = iota + 1
	Leaks
	Frame
)

// These checks have a meaning in this package: gcassert's directives stand for them,
// and inline on a function also binds its callers.
const (
	inline   = "inline"
	nobounds = "nobounds"
	noescape = "noescape"
)

// Specs are the specs of all the checks.
type Specs []*Spec

// Named returns the spec of that name in any letter case, or nil.
func (specs Specs) Named(name string) *Spec {
	for _, spec := range specs {
		if strings.EqualFold(spec.Name, strings.TrimSpace(name)) {
			return spec
		}
	}
	return nil
}

// names returns those of the specs that keep accepts.
func (specs Specs) names(keep func(*Spec) bool) (names []string) {
	for _, spec := range specs {
		if keep(spec) {
			names = append(names, spec.Name)
		}
	}
	return names
}

// nearest returns the word that can start a directive and is most like word, and how
// many edits away it is.
func (specs Specs) nearest(word string) (name string, edits int) {
	all := specs.names(func(*Spec) bool { return true })
	return spell.Nearest(word, append(all, finding.AllowCheck))
}
