package measure

import (
	"bytes"
	"fmt"
	"io"
	"math"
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
func (t *times) add(output []byte) {
	for r := benchfmt.NewReader(bytes.NewReader(output), ""); r.Scan(); {
		result, ok := r.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		if seconds, ok := result.Value("sec/op"); ok {
			name := "Benchmark" + result.Name.String()
			if t.byName == nil {
				t.byName = map[string][]float64{}
			}
			if t.byName[name] == nil {
				t.names = append(t.names, name)
			}
			t.byName[name] = append(t.byName[name], seconds)
		}
	}
}

func (t *times) sample(name string) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(t.byName[name]), &benchmath.DefaultThresholds)
}

// write prints what each variant does to the code, and then to each benchmark. The first is the base.
func write(w io.Writer, heading string, variants []*variant) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = format.EscapeText(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row(heading)
	base := variants[0]
	for _, v := range variants[1:] {
		if v.skipped != "" {
			row("    "+v.name, "not tried: "+v.skipped)
		} else {
			row("    "+v.name, fmt.Sprintf("%+d bytes of code; %s", v.code.bytes-base.code.bytes, v.effect))
		}
	}
	var warnings []string
	var unsteady bool
	warn := func(errs []error) {
		for _, err := range errs {
			if !slices.Contains(warnings, err.Error()) {
				warnings = append(warnings, err.Error())
			}
		}
	}
	for _, name := range base.names {
		row()
		row(name)
		before := benchmath.AssumeNothing.Summary(base.sample(name), confidence)
		warn(before.Warnings)
		for _, v := range variants {
			if v.skipped != "" || v.byName[name] == nil {
				continue
			}
			after := benchmath.AssumeNothing.Summary(v.sample(name), confidence)
			cells := []string{"    " + v.name, benchunit.Scale(after.Center, benchunit.Decimal) + "s ± " + after.PctRangeString()}
			unsteady = unsteady || after.Warnings == nil && after.Hi-after.Lo > noisy*after.Center
			if v != base {
				comparison := benchmath.AssumeNothing.Compare(base.sample(name), v.sample(name))
				warn(comparison.Warnings)
				cells = append(cells, fmt.Sprintf("%s (%s)", difference(comparison, before.Center, after.Center), comparison))
			}
			row(cells...)
		}
	}
	if len(base.names) > 0 {
		row()
		row(fmt.Sprintf("Times are medians with their %.0f%% confidence interval. A change counts where p < %g.", 100*confidence, benchmath.DefaultThresholds.CompareAlpha))
	}
	if unsteady {
		row("The times vary too much to show a small gain: use an idle machine, or raise -benchtime.")
	}
	for _, warning := range warnings {
		row(warning + ": raise -count")
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func difference(c benchmath.Comparison, before, after float64) string {
	percent := 100 * (after/before - 1)
	switch {
	case c.P >= c.Alpha:
		return fmt.Sprintf("%+.1f%%, within the noise", percent)
	case math.Signbit(percent):
		return fmt.Sprintf("%+.1f%%, faster", percent)
	default:
		return fmt.Sprintf("%+.1f%%, slower", percent)
	}
}
