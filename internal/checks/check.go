// Package checks has a file for each check, and what they share.
//
// It follows the pattern of golang.org/x/tools/go/analysis. A Check has a Run function.
// That is given a Pass, which is one assertion about one compiled function, and reports a
// Diagnostic for each thing that it objects to:
//
//	func runNoDynamic(pass *Pass) {
//		for site := range pass.Func.Sites {
//			if site.Kind == program.Dynamic {
//				pass.ReportSite(site, Diagnostic{Message: "..."})
//			}
//		}
//	}
//
// The pass does the rest. It drops a diagnostic that is outside the assertion's statement or
// loops, or that an allow excuses. It turns the others into Reports, for the baseline to see.
//
// A check must never pass because it could not tell. Most checks read only the object file.
// One that needs more, such as the compiler's messages, asks with Pass.Need. If that evidence
// is not at hand, the assertion is unproven in this round, and the next round has it.
//
// # Adding a check
//
// Write one file whose init calls register. The grammar of policies and directives, gcgate
// help, the SARIF rules and the allows of gcgate diff all come from that Check. A check of
// everything that a function calls also declares an Effect, and leaves the search and the
// wording of call chains to Pass.ReportCallTree. See noalloc.go.
//
// # The other files
//
// runner.go finds the functions of a package that have assertions, and makes the passes.
// tree.go and chain.go join a pass to package calltree, and word what that finds.
// allocation.go has all that the allocation checks know about allocators, buffers and pools.
package checks

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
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

	// OnStatements marks a check of single sites, which a directive on a statement, or
	// in = "loops", can narrow.
	OnStatements bool
	// OnClosures marks a check that a directive can apply to a function literal as a whole.
	OnClosures bool
	// OnMethods marks a check that a directive can put on an interface's method.
	OnMethods bool
	// NeedsDeclaration marks a check that means nothing for the initialisers of variables.
	NeedsDeclaration bool
	// Shallow marks a check of statements that deep = true cannot extend to callees.
	Shallow bool

	// FollowsCalls marks a check that reads the code of callees, assembly included.
	FollowsCalls bool
	// Promise and Breach each complete a sentence that starts with a function's name, as
	// "does not allocate" and "can allocate" do. They are for a check that follows calls.
	Promise, Breach string
	// MayBreach, if set, takes the place of Breach where that depends on the input.
	MayBreach string

	// Kinds and Trait say which of the changes that gcgate diff finds are excused by an
	// allow of this check.
	Kinds []program.Kind
	Trait rules.Trait

	// Needs is the evidence that every verdict takes, besides the object file.
	Needs output.Need
	Run   func(*Pass)
}

// goesDeep reports whether deep = true extends c to callees.
func (c *Check) goesDeep() bool { return c.OnStatements && !c.FollowsCalls && !c.Shallow }

// registry has every check, by name.
var registry []*Check

func register(c *Check) {
	registry = append(registry, c)
	slices.SortFunc(registry, func(a, b *Check) int { return strings.Compare(a.Name, b.Name) })
}

// All returns every check, by name.
func All() []*Check { return registry }

// Named returns the check of that name in any letter case, or nil.
func Named(name string) *Check {
	for _, c := range registry {
		if strings.EqualFold(c.Name, strings.TrimSpace(name)) {
			return c
		}
	}
	return nil
}

// Grammar returns what the parser of policies has to know of the checks.
func Grammar() (grammar []policy.Check) {
	for _, c := range registry {
		grammar = append(grammar, policy.Check{Name: c.Name, Argument: c.Argument, OnStatements: c.OnStatements, Deep: c.goesDeep() || c.FollowsCalls})
	}
	return grammar
}

// Specs returns what package rules has to know of the checks.
func Specs() (specs rules.Specs) {
	for _, c := range registry {
		specs = append(specs, &rules.Spec{
			Name: c.Name, Argument: c.Argument, OnStatements: c.OnStatements, OnClosures: c.OnClosures, OnMethods: c.OnMethods,
			NeedsDeclaration: c.NeedsDeclaration, FollowsCalls: c.FollowsCalls, Kinds: c.Kinds, Trait: c.Trait,
		})
	}
	return specs
}
