package wild

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func checkWildAgainstRegexp(t *testing.T, pattern, name string) {
	t.Helper()
	for _, wild := range []string{"*", "..."} {
		literals := strings.Split(pattern, wild)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		want := regexp.MustCompile(`(?s)\A` + strings.Join(literals, ".*") + `\z`).MatchString(name)
		if got := Match(pattern, name, wild); got != want {
			t.Fatalf("Match(%q, %q, %q) = %v", pattern, name, wild, got)
		}
	}
}

func TestWildcardsAgreeWithRegexps(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(parts ...string) (s string) {
		for range random.IntN(7) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 5000 {
		checkWildAgainstRegexp(t, text("a", "b", ".", "*", "..."), text("a", "b", "."))
	}
}
