// Package starter drafts the first policy for "gcgate init".
//
// A first policy must pass, or people delete it, and it must be short enough to read.
// So it asks only for what is true today, of the functions that matter most:
//
//  1. Pick the functions: the hottest in a profile or, without one, a guess (select.go).
//  2. Judge every check that could apply to each, and keep the strongest that hold.
//  3. Write one rule for the functions of a package that share the same checks (render.go).
//  4. Parse that text and judge it once more, exactly as "gcgate check" will.
//
// Nothing here predicts a verdict. Each comes from the real checks, through Request.Judge.
package starter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// A Request is what a first policy is made from.
type Request struct {
	// Dir is the folder that the policy will lie in.
	Dir   string
	Build *program.Build
	// Units are the packages to choose from.
	Units []*program.Unit
	// Profile may be nil. ProfileName is its path as the policy would give it.
	Profile     *hotspots.Profile
	ProfileName string
	Percent     float64
	// WithTests, if set, returns the same request for a build that has the tests.
	WithTests func() (Request, error)
	// Judge gives the verdict of a policy on the build.
	Judge func(*policy.Policy) (*finding.Result, error)
}

// A Draft is a policy whose rules have all been seen to hold.
type Draft struct {
	Text []byte
	// Funcs counts the functions that it names.
	Funcs, Rules int
	// LeftOut has the name of each hot function that it does not, with the reason.
	LeftOut []string
	// NeedsTests says that it holds only in a build with tests.
	NeedsTests bool
	// Result is its verdict. Only directives can have findings in it.
	Result *finding.Result
}

// New drafts a policy.
func New(r Request) (*Draft, error) {
	var all []*function
	if err := r.Build.Settle(func(p *program.Program) { all = listFunctions(p, r.Units) }); err != nil {
		return nil, err
	}
	draft := new(Draft)
	var picked []*function
	if r.Profile == nil {
		picked = guess(all)
	} else {
		picked, draft.LeftOut = hottest(all, r.Profile, r.Percent)
		if len(picked) == 0 && len(all) > 0 {
			return nil, noMatch(r)
		}
	}
	// A profile comes from a benchmark, whose file may be the only one to instantiate a hot function.
	if r.WithTests != nil && slices.ContainsFunc(picked, func(f *function) bool { return f.unfit == uninstantiated }) {
		wider, err := r.WithTests()
		if err != nil {
			return nil, err
		}
		return New(wider)
	}
	// Only a hot function is missed. Nobody needs to know of a guess that came to nothing.
	leaveOut := func(f *function, why string) {
		if r.Profile != nil {
			draft.LeftOut = append(draft.LeftOut, hotspots.Name{Package: f.unit.Path, Func: f.name()}.Short()+": "+why)
		}
	}
	var fit []*function
	for _, f := range picked {
		switch {
		case f.unfit != "":
			leaveOut(f, f.unfit)
		case len(fit) == maxHot:
			leaveOut(f, fmt.Sprintf("a first policy names only the %d hottest functions; a rule with the key hot covers them all", maxHot))
		default:
			fit = append(fit, f)
		}
	}
	if len(fit) == 0 {
		return nil, errors.New(strings.Join(append([]string{"no rule to write: the packages have no compiled function that a rule could name"}, draft.LeftOut...), "\n"))
	}
	held, err := r.holding(r.candidates(fit))
	if err != nil {
		return nil, err
	}
	if len(held) == 0 {
		return nil, errors.New("no rule to write: no check could be proven of the functions that were picked; if this Go release is new, upgrade gcgate")
	}
	for _, f := range fit {
		if slices.ContainsFunc(held, func(c candidate) bool { return c.fn == f }) {
			draft.Funcs++
			draft.NeedsTests = draft.NeedsTests || f.needsTests()
		} else {
			leaveOut(f, "no check could be proven of it")
		}
	}
	rules := group(strongest(held), r.Dir)
	draft.Rules = len(rules)
	draft.Text = r.render(rules, fit[0].code[0].Package.Toolchain())
	draft.Result, err = r.verify(draft.Text)
	return draft, err
}

// verify judges the text of a policy, and fails if one of its rules does. A directive in the source may fail.
func (r Request) verify(text []byte) (*finding.Result, error) {
	p, err := policy.Parse(policy.FileName, text, checks.Grammar())
	if err != nil {
		return nil, err
	}
	p.Dir = r.Dir
	result, err := r.Judge(p)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(result.Findings, func(f finding.Finding) bool { return f.Rule != "" }); i >= 0 {
		return nil, fmt.Errorf("the drafted policy does not pass: %s", result.Findings[i].Message)
	}
	return result, nil
}

func noMatch(r Request) error {
	if len(r.Profile.Funcs) == 0 {
		return fmt.Errorf("%s has no samples with function names: run the benchmark for longer", r.ProfileName)
	}
	top := r.Profile.Funcs[0]
	return fmt.Errorf("the hot functions of %s match no function in these packages (its hottest is %s.%s): record a new profile, or raise -percent",
		r.ProfileName, top.Package, top.Func)
}

// A candidate is one check that the policy might require of one function.
type candidate struct {
	fn   *function
	term policy.Term
	// family groups the checks of which each implies the next, such as nobounds and max_bounds.
	family string
}

// candidates returns the checks to try on each function, with the strongest of each family first.
func (r Request) candidates(picked []*function) (list []candidate) {
	for _, f := range picked {
		add := func(family, check string, limit int) {
			list = append(list, candidate{f, policy.Term{Check: check, Limit: limit}, family})
		}
		// inline is a claim about every caller, and a partial build has not seen them all.
		if !r.Build.Partial || !f.exported() {
			add("inlining", "inline", 0)
		}
		add("inlining", "inlinable", 0)
		add("bounds", "nobounds", 0)
		add("bounds", "max_bounds", f.bounds())
		// An edit of any callee can break these two. That is worth it only for code that is known to be hot.
		if r.Profile != nil {
			add("allocation", "noalloc", 0)
			add("allocation", "nogarbage", 0)
		}
		add("allocation", "noescape", 0)
	}
	return list
}

// holding returns the candidates that hold. It judges a policy with one rule for each, named by
// its index. Findings that read the same are merged into one, which can hide the failure
// of a second rule. So it drops those that failed and judges again, until none does.
func (r Request) holding(candidates []candidate) ([]candidate, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	trial := &policy.Policy{Dir: r.Dir}
	for i, c := range candidates {
		glob, err := policy.NewGlob(c.fn.name(), 0)
		if err != nil {
			return nil, err
		}
		trial.Rules = append(trial.Rules, &policy.Rule{
			Name: strconv.Itoa(i), Level: policy.Error,
			Packages: []policy.Pattern{{Text: c.fn.unit.Path}}, Funcs: []policy.Glob{glob}, Terms: []policy.Term{c.term},
		})
	}
	result, err := r.Judge(trial)
	if err != nil {
		return nil, err
	}
	failed := map[string]bool{}
	// If the code of some caller was not understood, the finding names no rule, and any inline may fail.
	callersUnknown := false
	for _, f := range result.Findings {
		failed[f.Rule] = true
		callersUnknown = callersUnknown || f.Rule == "" && f.Check == "inline" && f.Status == finding.Unproven
	}
	var held []candidate
	for i, c := range candidates {
		if !failed[strconv.Itoa(i)] && (!callersUnknown || c.term.Check != "inline") {
			held = append(held, c)
		}
	}
	if len(held) == len(candidates) {
		return held, nil
	}
	return r.holding(held)
}

// strongest keeps the first candidate of each function in each family.
func strongest(held []candidate) []candidate {
	return slices.CompactFunc(held, func(a, b candidate) bool { return a.fn == b.fn && a.family == b.family })
}
