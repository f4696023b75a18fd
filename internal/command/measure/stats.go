package measure

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
	"golang.org/x/perf/benchunit"

	"github.com/gcgate/gcgate/internal/format"
)

const (
	confidence = 0.95
	// noisy is the width of an interval, as a part of its median, that would hide most gains.
	noisy = 0.2
)

// times are the seconds that an operation took in each run, by benchmark.
type times struct {
	names  []string
	byName map[string][]float64
}

// add reads the output of go test -bench.
func (t *times) add(output []byte) error {
	if t.byName == nil {
		t.byName = map[string][]float64{}
	}
	r := benchfmt.NewReader(bytes.NewReader(output), "")
	for r.Scan() {
		// A benchmark can print anything, so a line that is no result is no error.
		if result, ok := r.Result().(*benchfmt.Result); ok {
			if seconds, ok := result.Value("sec/op"); ok {
				name := "Benchmark" + result.Name.String()
				if t.byName[name] == nil {
					t.names = append(t.names, name)
				}
				t.byName[name] = append(t.byName[name], seconds)
			}
		}
	}
	return r.Err()
}

func (t *times) sample(name string) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(t.byName[name]), &benchmath.DefaultThresholds)
}

// A table is the output. Tabs separate its columns.
type table struct {
	format.Page
	// warnings are printed at the end, once each.
	warnings map[string]bool
}

// write prints what each variant does to the code, and then to each benchmark. The first is the plain build.
func write(w io.Writer, heading string, variants []*variant) error {
	t := &table{warnings: map[string]bool{}}
	t.Line("%s", heading)
	base := variants[0]
	for _, v := range variants[1:] {
		if v.skipped != "" {
			t.Line("    %s\tnot tried: %s", v.name, v.skipped)
		} else {
			t.Line("    %s\t%+d bytes of code; %s", v.name, v.code.bytes-base.code.bytes, v.effect)
		}
	}
	for _, name := range base.names {
		t.Line("")
		t.Line("%s", name)
		for _, v := range variants {
			if v.skipped == "" && v.byName[name] != nil {
				t.timing(name, v, base)
			}
		}
	}
	if len(base.names) > 0 {
		t.Line("")
		t.Line("Times are medians with their %.0f%% confidence interval. A difference is significant if p < %g.", 100*confidence, benchmath.DefaultThresholds.CompareAlpha)
	}
	for _, warning := range slices.Sorted(maps.Keys(t.warnings)) {
		t.Line("%s", warning)
	}
	columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	return cmp.Or(t.Flush(columns), columns.Flush())
}

// timing adds the row of one benchmark in one variant. It assumes no distribution
// of the times, so it gives the median, and compares by the Mann-Whitney U test.
func (t *table) timing(name string, v, base *variant) {
	summary := benchmath.AssumeNothing.Summary(v.sample(name), confidence)
	if summary.Warnings == nil && summary.Hi-summary.Lo > noisy*summary.Center {
		t.warnings["The times vary too much to show a small gain: use an idle machine, or raise -benchtime."] = true
	}
	cells := []string{"    " + v.name, benchunit.Scale(summary.Center, benchunit.Decimal) + "s ± " + summary.PctRangeString()}
	tooFewRuns := summary.Warnings
	if v != base {
		before := benchmath.AssumeNothing.Summary(base.sample(name), confidence)
		comparison := benchmath.AssumeNothing.Compare(base.sample(name), v.sample(name))
		tooFewRuns = comparison.Warnings
		cells = append(cells, fmt.Sprintf("%s (%s)", difference(comparison, before.Center, summary.Center), comparison))
	}
	for _, err := range tooFewRuns {
		t.warnings[err.Error()+": raise -count"] = true
	}
	t.Line("%s", strings.Join(cells, "\t"))
}

func difference(c benchmath.Comparison, before, after float64) string {
	percent := 100 * (after/before - 1)
	switch {
	case c.P >= c.Alpha:
		return fmt.Sprintf("%+.1f%%, within the noise", percent)
	case percent < 0:
		return fmt.Sprintf("%+.1f%%, faster", percent)
	default:
		return fmt.Sprintf("%+.1f%%, slower", percent)
	}
}
