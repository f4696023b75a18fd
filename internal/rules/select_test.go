package rules_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// The index and the keyword are shortcuts. If either lost a match, a rule would pass over a function.
func TestShortcutsKeepEveryMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) (w string) {
		for range 1 + r.IntN(3) {
			w += string(letters[r.IntN(len(letters))])
		}
		return w
	}
	var decls []*source.Func
	for range 60 {
		method := word("ab")
		decls = append(decls, &source.Func{Name: word("ab")}, &source.Func{Name: "(*" + word("ab") + ")." + method, Alias: word("ab") + "." + method})
	}
	index := rules.NewIndex(decls)
	for range 1000 {
		g, err := policy.NewGlob(word("ab*")+[]string{"", "." + word("ab*")}[r.IntN(2)], 0)
		if err != nil {
			t.Fatal(err)
		}
		isNoMatch := func(d *source.Func) bool { return !rules.Selects(g, d) }
		want := slices.DeleteFunc(slices.Clone(decls), isNoMatch)
		if got := slices.DeleteFunc(slices.Clone(index.Candidates(g)), isNoMatch); !slices.Equal(got, want) {
			t.Fatalf("the index has %d matches of %s, want %d", len(got), g, len(want))
		}
		for _, d := range want {
			if !strings.Contains(d.Name, rules.Keyword(g)) {
				t.Fatalf("%s matches %s, which lacks the keyword %q", g, d.Name, rules.Keyword(g))
			}
		}
	}
}
