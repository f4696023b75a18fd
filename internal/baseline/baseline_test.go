package baseline_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
)

func parseDebt(t *testing.T, text string) baseline.Debt {
	t.Helper()
	debt, err := parse("gcgate.baseline", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return debt
}

func TestBaselineIsWrittenSortedAndReadAsSaved(t *testing.T) {
	debt := parseDebt(t, "\uFEFFSchema 1\r\n\r\n  Go1.27\tLinux/AMD64 x/p F  NoBounds 2 # why\r\n"+
		"go1.26 linux/amd64 x/p (*T).M inline 1\rgo1.27 linux/amd64 x/p G noalloc/Unproven/test 3\ngo1.26 linux/amd64 x/p (*T).M inline 1")
	const want = "schema 1\ngo1.26 linux/amd64 x/p (*T).M inline 1\ngo1.27 linux/amd64 x/p F nobounds 2\n" +
		"go1.27 linux/amd64 x/p G noalloc/unproven/test 3\n"
	if got := string(debt.Format()); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%swant it to end in:\n%s", got, want)
	}
	if again := parseDebt(t, string(debt.Format())); !maps.Equal(again, debt) {
		t.Errorf("read back %v, want %v", again, debt)
	}
}

func TestBaselineFaultsAreNamed(t *testing.T) {
	const entry = "go1.26 linux/amd64 x/p F "
	for text, want := range map[string]string{
		"schema 2\n":            ":1: the baseline has schema 2",
		"\n<<<<<<< HEAD\n":      ":2: merge conflict marker",
		"\xff\xfeg\x00":         ":1: not UTF-8",
		entry + "nobounds\n":    ":1: want a Go release",
		entry + "nobounds -1\n": ":1: want a Go release",
		entry + "nobound 1\n":   `:1: unknown check "nobound"`,
		entry + "nobounds 1\n" + entry + "nobounds 2\n": ":2: nobounds of F is counted twice",
	} {
		if _, err := parse("gcgate.baseline", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

func TestRecordTouchesOnlyWhatItCovers(t *testing.T) {
	debt := func(entries ...string) baseline.Debt {
		text := ""
		for _, e := range entries {
			words := strings.Fields(e)
			text += "go1.26 linux/amd64 " + words[0] + " " + words[1] + " nobounds " + words[2] + "\n"
		}
		return parseDebt(t, text)
	}
	old := debt("in fell 3", "in rose 1", "in fixed 1", "out fell 3", "out rose 1", "out unseen 1")
	now := debt("in fell 2", "in rose 2", "in new 1", "out fell 2", "out rose 2")
	before := maps.Clone(old)
	for prune, want := range map[bool]baseline.Debt{
		false: debt("in fell 2", "in rose 2", "in new 1", "out fell 3", "out rose 2", "out unseen 1"),
		true:  debt("in fell 2", "in rose 1", "out fell 3", "out rose 1", "out unseen 1"),
	} {
		if got := old.Record(now, func(k baseline.Key) bool { return k.Package == "in" }, prune); !maps.Equal(got, want) {
			t.Errorf("prune %v: got\n%swant\n%s", prune, got.Format(), want.Format())
		}
	}
	if !maps.Equal(old, before) {
		t.Error("Record changed its receiver")
	}
}

func parse(name string, data []byte) (baseline.Debt, error) {
	var g check.Gate
	err := g.ParseBaseline(name, data)
	return g.Baseline, err
}
