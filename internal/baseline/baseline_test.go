package baseline_test

import (
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/program"
)

func parse(text string) (baseline.Baseline, error) {
	return baseline.Parse("gcgate.baseline", []byte(text), func(check string) bool { return check == "nobounds" || check == "noalloc" })
}

func mustParse(t *testing.T, text string) baseline.Baseline {
	t.Helper()
	b, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestBaselineIsWrittenSorted(t *testing.T) {
	b := mustParse(t, "\uFEFFSchema 1\r\n\r\n  Go1.27\tLinux/AMD64 x/p F  NoBounds 2 # why\r\n"+
		"go1.26 linux/amd64 x/p (*T).M nobounds 1 Loop  \"s[i] = '#'\" WHEN `a&&b`#why\rgo1.27 linux/amd64 x/p G noalloc/Unproven/test 3\ngo1.28 linux/amd64 clean")
	const want = "schema 3\ngo1.26 linux/amd64 x/p (*T).M nobounds 1 loop `s[i] = '#'` when `a && b`\ngo1.27 linux/amd64 x/p F nobounds 2\n" +
		"go1.27 linux/amd64 x/p G noalloc/unproven/test 3\ngo1.28 linux/amd64 clean\n"
	if got := string(b.Format()); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%swant it to end in:\n%s", got, want)
	}
}

func TestAnyCodeIsReadAsSaved(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"`", `"`, `\`, "#", " ", "\n", "\r", "\t", "\x00", "\xff", "\uFEFF", "\u2028", "é", "via", "when", "s[i]", "<<<<<<<"}
	text := func() (text string) {
		for range r.IntN(6) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 500 {
		site := baseline.Site{Frequency: program.Frequency(r.IntN(4)), Text: text(), Via: text()}
		key := baseline.Key{Func: baseline.Func{Package: "x/p", Name: "F"}, Check: "noalloc", Unproven: r.IntN(2) == 0, Test: r.IntN(2) == 0}
		b := baseline.Baseline{}.With(baseline.Update{Target: baseline.Target{Release: "go1.26", Platform: "linux/amd64"}, Section: baseline.Section{key: {site: 1 + r.IntN(9)}}})
		if again := mustParse(t, string(b.Format())); !reflect.DeepEqual(again, b) {
			t.Fatalf("read back %+v, want %+v", again, b)
		}
	}
}

func TestBaselineFaultsAreNamed(t *testing.T) {
	const entry = "go1.26 linux/amd64 x/p F "
	for text, want := range map[string]string{
		"schema 4\n":         ":1: the baseline has schema 4",
		"\n<<<<<<< HEAD\n":   ":2: merge conflict marker",
		"\xff\xfeg\x00":      ":1: not UTF-8",
		entry + "nobounds\n": ":1: want a Go release",
		"schema 3\n" + entry + "nobounds 1\n\t1 loop `x`\n": ":3: want a Go release",
		entry + "nobounds -1\n":                             ":1: want a Go release",
		entry + "nobounds 1 often `x`\n":                    ":1: want a Go release",
		entry + "nobounds 1 loop\n":                         ":1: want a Go release",
		entry + "nobounds 1 loop `x` when `&&`\n":           ":1: want a Go release",
		entry + "nobounds 1 loop `x\n":                      ":1: the quotes of `x do not close",
		entry + "nobound 1\n":                               `:1: unknown check "nobound"`,
		entry + "nobounds 1\n" + entry + "nobounds 2\n":     ":2: nobounds of F is counted twice",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

func TestReleaseInheritsFromTheOneBefore(t *testing.T) {
	b := mustParse(t, "go1.9 linux/amd64 x/p Old nobounds 1\ngo1.26 linux/amd64 x/p F nobounds 1\ngo1.26 linux/amd64 x/p G nobounds 1\ngo1.29 linux/amd64 clean")
	on := func(release string) baseline.Target {
		return baseline.Target{Release: release, Platform: "linux/amd64"}
	}
	for target, want := range map[baseline.Target]int{on("go1.8"): 0, on("go1.25"): 1, on("go1.28"): 2, on("go1.30"): 0, {Release: "go1.27", Platform: "linux/arm64"}: 0} {
		if section, _ := b.For(target); len(section) != want {
			t.Errorf("%s has %v, want %d keys", target, section, want)
		}
	}
	key := func(name string) baseline.Key {
		return baseline.Key{Func: baseline.Func{Package: "x/p", Name: name}, Check: "nobounds"}
	}
	// A run over some packages must not cost the others what they inherited.
	b = b.With(baseline.Update{Target: on("go1.27"), Section: baseline.Section{key("F"): nil}})
	if section, from := b.For(on("go1.27")); from != on("go1.27") || len(section) != 1 || section[key("G")] == nil {
		t.Errorf("got %v from %s, want G alone", section, from)
	}
	b = mustParse(t, string(b.With(baseline.Update{Target: on("go1.27"), Section: baseline.Section{key("G"): nil}}).Format()))
	if section, _ := b.For(on("go1.27")); len(section) > 0 {
		t.Errorf("a clean release has inherited %v again", section)
	}
}

func TestEarlierSchemasOpenWhole(t *testing.T) {
	for _, schema := range []string{"schema1", "schema2"} {
		data, err := os.ReadFile("../../testdata/" + schema + "/gcgate.baseline")
		if err != nil {
			t.Fatal(err)
		}
		b, err := baseline.Parse(schema, data, func(string) bool { return true })
		if err != nil {
			t.Fatal(err)
		}
		entries := regexp.MustCompile(`(?m)^go.*\w`)
		if got, want := entries.FindAll(b.Format(), -1), entries.FindAll(data, -1); len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is written as %q, want %q", schema, got, want)
		}
	}
}

func TestEqualCalleesAreWrittenOnce(t *testing.T) {
	const target = "go1.26 linux/amd64 x/p "
	lines := func(list ...string) string { return "schema 3\n" + target + strings.Join(list, "\n"+target) + "\n" }
	// f and f~5 are the same recursion. f~9 differs from them only in what it calls.
	b := mustParse(t, lines(
		"A noalloc 1 always `f()` calls `f~5`", "B noalloc 1 always `f()` calls `f~9`", "C noalloc 1 always `f()` calls `f`",
		"f noalloc/callee 1 branch `f()` calls `f~5`", "f noalloc/callee 2 always `f: new(T)`",
		"f~5 noalloc/callee 1 branch `f()` calls `f`", "f~5 noalloc/callee 2 always `f: new(T)`",
		"f~9 noalloc/callee 1 branch `f()` calls `f~7`", "f~9 noalloc/callee 2 always `f: new(T)`",
		"f~7 noalloc/callee 2 always `f: new(T)`", "uncalled noalloc/callee 1 always `uncalled: new(T)`",
	))
	want := lines(
		"A noalloc 1 always `f()` calls `f`", "B noalloc 1 always `f()` calls `f~2`", "C noalloc 1 always `f()` calls `f`",
		"f noalloc/callee\n\t1 branch `f()` calls `f`\n\t2 always `f: new(T)`",
		"f~2 noalloc/callee\n\t1 branch `f()` calls `f~3`\n\t2 always `f: new(T)`",
		"f~3 noalloc/callee 2 always `f: new(T)`",
	)
	if got := string(mustParse(t, want).Format()); !strings.HasSuffix(got, want) {
		t.Errorf("read back as:\n%swant it to end in:\n%s", got, want)
	}
	if got := string(b.Format()); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%swant it to end in:\n%s", got, want)
	}
}

func TestWhatCannotBeReadIsNotWritten(t *testing.T) {
	key := baseline.Key{Func: baseline.Func{Package: "x/p", Name: "F"}, Check: "noalloc"}
	section := baseline.Section{key: {baseline.Site{Text: strings.Repeat("x", 16<<20)}: 1}}
	b := baseline.Baseline{}.With(baseline.Update{Target: baseline.Target{Release: "go1.26", Platform: "linux/amd64"}, Section: section})
	if text, err := b.FormatReadable("gcgate.baseline"); text != nil || err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("got %d bytes and the error %v", len(text), err)
	}
}
