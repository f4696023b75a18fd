package starter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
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
	if err := r.Build.Settle(func(p *program.Program) { all = survey(p, r.Units) }); err != nil {
		return nil, err
	}
	draft := new(Draft)
	var picked []*function
	if r.Profile == nil {
		picked = guess(all)
	} else if picked, draft.LeftOut = hottest(all, r.Profile, r.Percent); len(picked) == 0 && len(all) > 0 {
		return nil, noMatch(r)
	}
	// A profile comes from a benchmark, whose file may be the only one to instantiate a hot function.
	if r.WithTests != nil && slices.ContainsFunc(picked, func(f *function) bool { return f.unfit == uninstantiated }) {
		wider, err := r.WithTests()
		if err != nil {
			return nil, err
		}
		return New(wider)
	}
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
			leaveOut(f, fmt.Sprintf("%d are hotter, and a rule with hot covers them all", maxHot))
		default:
			fit = append(fit, f)
		}
	}
	if len(fit) == 0 {
		return nil, errors.New(strings.Join(append([]string{"nothing to pin: the packages have no compiled function that a rule could name"}, draft.LeftOut...), "\n"))
	}
	pins, err := r.holding(r.candidates(fit))
	if err != nil {
		return nil, err
	}
	for _, f := range fit {
		if !slices.ContainsFunc(pins, func(p pin) bool { return p.fn == f }) {
			leaveOut(f, "no check could be proven of it")
		} else if f.needsTests() {
			draft.NeedsTests = true
		}
	}
	if len(pins) == 0 {
		return nil, errors.New("nothing to pin: no check could be proven of the functions that were picked; if this Go release is new, upgrade gcgate")
	}
	rules := group(strongest(pins), r.Dir)
	for _, rule := range rules {
		draft.Funcs += len(rule.funcs)
	}
	draft.Rules, draft.Text = len(rules), r.render(rules, fit[0].code[0].Package.Toolchain())

	// What is written is judged once more, as it will be read.
	p, err := policy.Parse(policy.FileName, draft.Text, check.Grammar())
	if err != nil {
		return nil, err
	}
	p.Dir = r.Dir
	if draft.Result, err = r.Judge(p); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(draft.Result.Findings, func(f finding.Finding) bool { return f.Rule != "" }); i >= 0 {
		return nil, fmt.Errorf("the drafted policy does not pass: %s", draft.Result.Findings[i].Message)
	}
	return draft, nil
}

func noMatch(r Request) error {
	if len(r.Profile.Funcs) == 0 {
		return fmt.Errorf("%s has no samples with function names: run the benchmark for longer", r.ProfileName)
	}
	top := r.Profile.Funcs[0]
	return fmt.Errorf("the hot functions of %s match no function in these packages (its hottest is %s.%s): record a new profile, or raise -percent",
		r.ProfileName, top.Package, top.Name)
}

// A pin is one check of one function.
type pin struct {
	fn *function
	policy.Term
	// family is shared by the pins of which only the first that holds is kept.
	family string
}

func (r Request) candidates(picked []*function) (pins []pin) {
	for _, f := range picked {
		add := func(family, check string, limit int) {
			pins = append(pins, pin{f, policy.Term{Check: check, Limit: limit}, family})
		}
		// inline speaks of every caller, and a partial build has not seen them all.
		if !r.Build.Partial || !f.exported() {
			add("inlining", "inline", 0)
		}
		add("inlining", "inlinable", 0)
		add("bounds", "nobounds", 0)
		add("bounds", "max_bounds", f.bounds())
		// A guess is not worth a rule that an edit of any callee can break.
		if r.Profile != nil {
			add("allocation", "noalloc", 0)
			add("allocation", "nogarbage", 0)
		}
		add("allocation", "noescape", 0)
	}
	return pins
}

// holding judges each pin as a rule of its own, and drops those that fail. It
// takes several rounds only where equal findings were merged.
func (r Request) holding(pins []pin) ([]pin, error) {
	for len(pins) > 0 {
		trial := &policy.Policy{Dir: r.Dir}
		for i, p := range pins {
			glob, err := policy.NewGlob(p.fn.name(), 0)
			if err != nil {
				return nil, err
			}
			trial.Rules = append(trial.Rules, &policy.Rule{
				Name: strconv.Itoa(i), Level: policy.Error,
				Packages: []policy.Pattern{{Text: p.fn.unit.Path}}, Funcs: []policy.Glob{glob}, Terms: []policy.Term{p.Term},
			})
		}
		result, err := r.Judge(trial)
		if err != nil {
			return nil, err
		}
		failed, callersUnknown := map[string]bool{}, false
		for _, f := range result.Findings {
			failed[f.Rule] = true
			callersUnknown = callersUnknown || f.Rule == "" && f.Check == "inline" && f.Status == finding.Unproven
		}
		var held []pin
		for i, p := range pins {
			if !failed[strconv.Itoa(i)] && (!callersUnknown || p.Check != "inline") {
				held = append(held, p)
			}
		}
		if len(held) == len(pins) {
			break
		}
		pins = held
	}
	return pins, nil
}

func strongest(pins []pin) []pin {
	return slices.CompactFunc(pins, func(a, b pin) bool { return a.fn == b.fn && a.family == b.family })
}
