// Package check judges a program by a policy and by the directives in its source.
//
// Rules and directives become assertions: one check, of one function or part of
// it. Each check is a file that registers a Check, whose judge function reads the
// model through a subject and reports what it finds there. The subject applies
// the assertion's scope and the allows, and the baseline sees what is left.
package check

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/policy"
)

// A Check is something that can be asserted of a function.
type Check struct {
	Name string
	// Summary completes "holds when".
	Summary string
	// Help says what counts, and Hint what to try first when it fails.
	Help, Hint string
	Argument   policy.Argument
	// OnStatements marks a check of single sites, which a directive on a
	// statement, or in = "loops", can narrow.
	OnStatements bool

	// onClosures marks a check that a directive can apply to a function literal as a whole.
	onClosures bool
	// followsCalls marks a check that reads the code of callees, assembly included.
	followsCalls bool
	// onMethods marks a check that a directive can put on an interface's method.
	onMethods bool
	// shallow marks a check of statements that means nothing for their callees.
	shallow bool
	// promise and breach complete a sentence about a function, for a check of call trees.
	promise, breach string
	// needs is the evidence that every verdict takes, besides the object file.
	needs output.Need
	judge func(*subject)
}

var registry []*Check

func register(c *Check) {
	i, _ := slices.BinarySearchFunc(registry, c, func(a, b *Check) int { return strings.Compare(a.Name, b.Name) })
	registry = slices.Insert(registry, i, c)
}

// All returns every check, by name.
func All() []*Check { return registry }

// Named returns the check of that name in any letter case, or nil.
func Named(name string) *Check {
	name = strings.TrimSpace(name)
	if i := slices.IndexFunc(registry, func(c *Check) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return registry[i]
	}
	return nil
}

func names() (list []string) {
	for _, c := range registry {
		list = append(list, c.Name)
	}
	return list
}

// Grammar returns what the parser of policies has to know of the checks.
func Grammar() (checks []policy.Check) {
	for _, c := range registry {
		checks = append(checks, policy.Check{Name: c.Name, Argument: c.Argument, OnStatements: c.OnStatements, Deep: c.goesDeep() || c.followsCalls})
	}
	return checks
}
