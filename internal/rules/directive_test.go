package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// spelt returns each term of a directive in its plain spelling.
func spelt(d rules.Directive) (words []string) {
	for _, t := range d.Terms {
		word := t.Check
		switch {
		case d.Allow:
		case checks.Named(t.Check).Argument == policy.LimitArgument:
			word += fmt.Sprint("=", t.Limit)
		case checks.Named(t.Check).Argument == policy.GlobsArgument:
			word += "=" + t.Globs[0].Text
		case checks.Named(t.Check).Argument == policy.RegexpsArgument:
			word += "=" + t.Regexps[0].String()
		}
		words = append(words, word)
	}
	return words
}

func TestDirectiveSpacingAndCaseDoNotMatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	oneOf := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	values := map[policy.Argument]string{policy.LimitArgument: "42", policy.GlobsArgument: "runtime.mapAccess*", policy.RegexpsArgument: `Found\sIs.*`}
	for range 3000 {
		var want, written []string
		for range 1 + rng.IntN(3) {
			c := checks.All()[rng.IntN(len(checks.All()))]
			plain, word := c.Name, oneOf(c.Name, strings.ToUpper(c.Name))
			if value := values[c.Argument]; value != "" {
				plain, word = plain+"="+value, word+oneOf("=", " = ", "= ", "\t=")+value
			}
			want, written = append(want, plain), append(written, word)
		}
		text := strings.Join(written, oneOf(",", ", ", " , ", " ", ",\t")) + oneOf("", "", " // why, in words")
		got, err := checks.Specs().ParseDirective(source.Directive{Text: text, Target: source.TargetFunc, Loose: rng.IntN(2) == 0})
		if err != nil || got.Allow || !slices.Equal(spelt(got), want) {
			t.Fatalf("%q gives %q, error %v", text, spelt(got), err)
		}
	}
}

func TestOneWrongLetterInADirectiveIsAnError(t *testing.T) {
	for _, c := range checks.All() {
		for i := range c.Name {
			for _, typo := range []string{c.Name[:i] + c.Name[i+1:], c.Name[:i] + "q" + c.Name[i+1:], c.Name[:i] + "q" + c.Name[i:]} {
				// A space before the marker, as gofmt may leave it, must not turn a typo into prose.
				_, err := checks.Specs().ParseDirective(source.Directive{Text: typo + " // why", Target: source.TargetFunc, Loose: i%2 == 0})
				if typo != c.Name && (err == nil || !strings.Contains(err.Error(), fmt.Sprintf("did you mean %q", c.Name))) {
					t.Errorf("%q gives %v", typo, err)
				}
			}
		}
	}
}

func TestBadDirectivesAreExplained(t *testing.T) {
	onFunc := func(text string) source.Directive { return source.Directive{Text: text, Target: source.TargetFunc} }
	for _, test := range []struct {
		directive source.Directive
		want      string
	}{
		{onFunc(""), "names no check"},
		{source.Directive{Text: "forbid_cals=fmt.*", Target: source.TargetStatement, AfterProse: true}, `did you mean "forbid_calls"`},
		{onFunc("bce"), `did you mean "nobounds"`},
		{onFunc("inline=1"), "takes no value"},
		{onFunc("max_cost"), "needs a value"},
		{onFunc("max_cost=-1"), "not negative"},
		{onFunc("max_cost=99999999999999999999"), "whole number"},
		{onFunc("forbid_diagnostics=("), "missing closing"},
		{onFunc("allow"), "needs a check"},
		{onFunc("allow noalloc"), "needs a reason"},
		{onFunc("allow noalloc // "), "needs a reason"},
		{source.Directive{Text: "inline"}, "misplaced"},
		{source.Directive{Text: "noleak", Target: source.TargetStatement}, "whole function"},
		{source.Directive{Text: "bec", Gcassert: true, Target: source.TargetLine}, `did you mean "bce"`},
		{source.Directive{Text: "bce", Gcassert: true}, "misplaced"},
	} {
		if _, err := checks.Specs().ParseDirective(test.directive); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q gives %v, want %q", test.directive.Text, err, test.want)
		}
	}
}

// FuzzDirective checks that a directive means something or is refused. Only prose is passed over.
func FuzzDirective(f *testing.F) {
	for _, text := range []string{"inline,nobounds", "max_cost = 3 // why", "allow noalloc,nocall: rare", "forbid_calls=(*T).M[int]", "forbid_diagnostics=a|b", "a tool", "bce,noescape"} {
		f.Add(text, uint8(source.TargetFunc), false, false)
		f.Add(text, uint8(source.TargetLine), true, false)
		f.Add(text, uint8(source.TargetStatement), false, true)
	}
	f.Fuzz(func(t *testing.T, text string, target uint8, gcassert, loose bool) {
		d := source.Directive{Text: text, Target: source.Target(target % 4), Gcassert: gcassert, Loose: loose && !gcassert}
		got, err := checks.Specs().ParseDirective(d)
		switch {
		case err != nil:
		case len(got.Terms) == 0 && !d.Loose:
			t.Error("the directive is accepted, and asserts nothing")
		case len(got.Terms) > 0 && d.Target == source.TargetNone:
			t.Error("a misplaced directive is accepted")
		case slices.ContainsFunc(got.Terms, func(t policy.Term) bool { return checks.Named(t.Check) == nil || t.Limit < 0 }):
			t.Errorf("bad terms: %+v", got.Terms)
		}
	})
}
