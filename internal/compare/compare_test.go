package compare_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/program"
)

// sites reads lines such as "loop s[i]".
func sites(text string) (list []compare.Site) {
	for line := range strings.SplitSeq(text, ";") {
		name, code, _ := strings.Cut(strings.TrimSpace(line), " ")
		for f := range program.Loop + 1 {
			if f.String() == name {
				list = append(list, compare.Site{Frequency: f, Text: code, Count: 1, Allocator: strings.Contains(code, "make")})
			}
		}
	}
	return list
}

func worse(old, now []compare.Site, newRelease bool) (texts []string) {
	for _, w := range compare.Sites(old, now, newRelease).Worse {
		texts = append(texts, now[w.Index].Text)
	}
	return texts
}

func TestSitesLeadToWhatIsNew(t *testing.T) {
	for _, c := range []struct {
		old, now, want string
		newRelease     bool
	}{
		{old: "loop s[i]; always t.buf[0]", now: "always u.buf[0]; loop items[at]"},
		{old: "loop a[i]", now: "always a[0]; always b[0]; branch b[:n]"},
		{old: "always s[i]", now: "always t.x[0]; always items[at]", want: "t.x[0]"},
		{old: "always n += s[i] * 2", now: "always t.x[0] = 1; always n += s[i] * 3", want: "t.x[0] = 1"},
		{old: "cold c := h", now: "always h := read()", want: "h := read()"},
		{old: "branch s[i]; loop t.a[j]", now: "always s[i]", want: "s[i]"},
		{old: "branch s[i]; always t.a[j]", now: "always items[at]", want: "items[at]"},
		{old: "always s[i]", now: "always t.x[0]; branch s[i]", want: "t.x[0]"},
		{old: "always s[i]", now: "loop t.x[0]; branch t.y[1]; branch t.z[2]", want: "t.x[0]"},
		{old: "always make(T)", now: "always make(T); branch make(T)", want: "make(T)"},
		{old: "always make(T)", now: "always make(T); branch make(T)", newRelease: true},
		{old: "always make(T)", now: "always make(T); always make(T, 1)", newRelease: true, want: "make(T, 1)"},
		{old: "always s[i]", now: "always s[i]; always s[i]", newRelease: true, want: "s[i]"},
	} {
		if got := strings.Join(worse(sites(c.old), sites(c.now), c.newRelease), "; "); got != c.want {
			t.Errorf("%s => %s: got %q, want %q", c.old, c.now, got, c.want)
		}
	}
}

// With lines that are all different, the rule can be applied as it is stated.
func TestSitesFollowTheRule(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		var old, now []compare.Site
		var gained [program.Loop + 1]int
		rose := false
		for n := range r.IntN(6) {
			was := compare.Site{Frequency: program.Frequency(r.IntN(4)), Text: fmt.Sprintf("x.f%d[i]", n), Count: 1}
			is, fate := was, r.IntN(5)
			if fate == 0 {
				is.Frequency = program.Frequency(r.IntN(4))
			}
			if fate != 1 {
				old, gained[was.Frequency] = append(old, was), gained[was.Frequency]-1
			}
			if fate != 2 {
				now, gained[is.Frequency] = append(now, is), gained[is.Frequency]+1
			}
			rose = rose || is.Frequency > was.Frequency
		}
		r.Shuffle(len(now), func(i, j int) { now[i], now[j] = now[j], now[i] })
		changed := slices.DeleteFunc(gained[:], func(n int) bool { return n == 0 })
		if got, want := worse(old, now, false), rose || len(changed) > 0 && changed[len(changed)-1] > 0; (got != nil) != want {
			t.Fatalf("%v => %v: got %q, want a regression: %v", old, now, got, want)
		}
	}
}

func TestLikestPairsOneToOne(t *testing.T) {
	var old, now [][]string
	for n := range 1000 {
		old = append(old, compare.Phrases(fmt.Sprintf("for i := range s { n += s[i].field%d }", n)))
		now = append(now, compare.Phrases(fmt.Sprintf("for at := range items { sum += items[at].field%d; count++ }", 999-n)))
	}
	pairs := 0
	for i, j := range compare.Likest(old, now, func(_, _ int, likeness float64) bool { return likeness > 0.6 }) {
		if pairs++; i != 999-j {
			t.Fatalf("paired %d with %d", i, j)
		}
	}
	if pairs != len(old) {
		t.Errorf("%d pairs, want %d", pairs, len(old))
	}
}
