package measure

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyAClearChangeCounts(t *testing.T) {
	timed := func(name string, bytes int, nanoseconds ...int) *variant {
		v := &variant{name: name, effect: "its effect", code: code{bytes: bytes}}
		for _, n := range nanoseconds {
			if err := v.add(fmt.Appendf(nil, "goos: linux\nBenchmarkA/small-2 \t 100 \t %d ns/op \t 8 B/op\nBenchmark that logs\nPASS\n", n)); err != nil {
				t.Fatal(err)
			}
		}
		return v
	}
	var out strings.Builder
	if err := write(&out, "F", []*variant{
		timed("as built", 100, 98, 99, 100, 100, 101, 102),
		timed("quick", 140, 78, 79, 80, 80, 81, 82),
		timed("slow", 90, 148, 149, 150, 150, 151, 152),
		timed("noisy", 100, 60, 70, 90, 100, 120, 130),
		{name: "never", skipped: "it defers"},
	}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"quick +40 bytes of code; its effect slow -10 bytes", "never not tried: it defers BenchmarkA/small-2 as built 100.0ns ± 2%",
		"80.00ns ± 3% -20.0%, faster (p=0.002 n=6)", "+50.0%, slower", "-5.0%, within the noise", "vary too much",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
}
