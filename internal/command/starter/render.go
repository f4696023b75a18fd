package starter

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/policy"
)

// A rule is the functions of one package of which the same checks hold.
type rule struct {
	pattern string
	// checks is the text of the keys that say what holds.
	checks string
	funcs  []*function
}

// group makes rules of candidates, which are in order of function. dir is the policy's folder.
func group(held []candidate, dir string) (rules []*rule) {
	var funcs []*function
	terms := map[*function][]policy.Term{}
	for _, c := range held {
		funcs = append(funcs, c.fn)
		terms[c.fn] = append(terms[c.fn], c.term)
	}
	for _, fn := range slices.Compact(funcs) {
		pattern, checks := fn.pattern(dir), renderChecks(terms[fn])
		if i := slices.IndexFunc(rules, func(r *rule) bool { return r.pattern == pattern && r.checks == checks }); i >= 0 {
			rules[i].funcs = append(rules[i].funcs, fn)
		} else {
			rules = append(rules, &rule{pattern, checks, []*function{fn}})
		}
	}
	slices.SortStableFunc(rules, func(a, b *rule) int { return strings.Compare(a.pattern, b.pattern) })
	return rules
}

// renderChecks writes the key require, and then a key for each check that has a limit.
func renderChecks(terms []policy.Term) (text string) {
	var required []string
	for _, t := range terms {
		if checks.Named(t.Check).Argument == policy.LimitArgument {
			text += fmt.Sprintf("%s = %d\n", t.Check, t.Limit)
		} else {
			required = append(required, quote(t.Check))
		}
	}
	if len(required) > 0 {
		text = "require = [" + strings.Join(required, ", ") + "]\n" + text
	}
	return text
}

// render writes the policy. t is the toolchain with which its rules were seen to hold.
func (r Request) render(rules []*rule, t object.Header) []byte {
	var out bytes.Buffer
	out.WriteString("# gcgate fails the build when one of these rules stops holding.\n" +
		"# Run \"gcgate check\" to judge them, and \"gcgate help\" for the list of checks.\n#\n")
	name, selector := "keep fast", `packages = ["./..."]`
	if r.Profile == nil {
		out.WriteString("# The functions are a guess at what is hot. \"gcgate init -profile FILE\" picks by a CPU profile.\n")
	} else {
		name, selector = "keep hot code fast", fmt.Sprintf("hot = { profile = %s, percent = %g }", quote(r.ProfileName), r.Percent)
		fmt.Fprintf(&out, "# The functions are the hottest in %s.\n", quote(r.ProfileName))
	}
	fmt.Fprintf(&out, "# Each rule requires what was true of them with %s on %s/%s.\n", baseline.TargetOf(t).Release, t.GOOS, t.GOARCH)
	for _, rule := range rules {
		fmt.Fprintf(&out, "\n[[rule]]\nname = %s\npackages = [%s]\n", quote(name), quote(rule.pattern))
		if f := rule.funcs[0]; len(rule.funcs) == 1 {
			fmt.Fprintf(&out, "funcs = [%s]%s\n", quote(f.name()), f.comment)
		} else {
			out.WriteString("funcs = [\n")
			for _, f := range rule.funcs {
				fmt.Fprintf(&out, "  %s,%s\n", quote(f.name()), f.comment)
			}
			out.WriteString("]\n")
		}
		out.WriteString(rule.checks)
	}
	fmt.Fprintf(&out, `
# To ask for more than holds today, add a rule such as this one and run
# "gcgate baseline": today's findings then pass, and new ones fail.
#
# [[rule]]
# name = "no new bounds checks in loops"
# %s
# require = ["nobounds"]
# in = "loops"
`, selector)
	return out.Bytes()
}

// quote returns a TOML basic string. JSON's escapes are a subset of TOML's,
// which Go's are not; only DEL needs one more.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
