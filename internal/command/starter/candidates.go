package starter

import (
	"slices"
	"strconv"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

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
