package report

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/testenv"
	"github.com/gcgate/gcgate/policy"
)

// browse opens the page of r in headless Chromium, and runs a function of testdata/page_test.js in it.
func browse(t *testing.T, r *Report, test string, flags ...string) (page []byte) {
	t.Helper()
	page, err := r.HTML()
	if err != nil {
		t.Fatal(err)
	}
	browsePage(t, page, test, flags...)
	return page
}

// browsePage returns what the function returned.
func browsePage(t *testing.T, page []byte, test string, flags ...string) string {
	t.Helper()
	testenv.SkipOnOtherGo(t)
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	i := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if i < 0 {
		t.Skip("Chromium is not on PATH")
	}
	tests, err := os.ReadFile(filepath.Join("testdata", "page_test.js"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "report.html")
	if err := os.WriteFile(file, fmt.Appendf(slices.Clone(page), "<script>%s\nrun(%s)</script>", tests, test), 0o600); err != nil {
		t.Fatal(err)
	}
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+filepath.Join(dir, "profile"), "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, names[i], append(flags, file)...)
	cmd.Stderr = &stderr
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	_, outcome, _ := strings.Cut(string(dom), `<body data-outcome="`)
	outcome, _, _ = strings.Cut(outcome, `"`)
	result, passed := strings.CutPrefix(html.UnescapeString(outcome), "passed:")
	if !passed {
		t.Fatalf("%s ended with %q", test, result)
	}
	return result
}

func function(name string, cost, bounds int) *annotate.Func {
	return &annotate.Func{
		Summary: annotate.Summary{
			Package: "example.com/m/codec", Name: name, File: "codec/read.go", Line: 10,
			Compiled: true, Inlinable: cost <= program.InlineBudget, Cost: cost, Size: 100, Sites: map[program.Kind]int{program.Bounds: bounds},
		},
		Detail: annotate.Detail{Verdict: "has a verdict", Lines: []annotate.Line{{Number: 10, Text: "func " + name + "() {"}}},
	}
}

func smallReport() *Report {
	next := function("(*Reader).next", 96, 1)
	next.Lines = append(next.Lines, annotate.Line{Number: 11, Text: "\treturn r.peek()", Decisions: []annotate.Decision{{Kind: program.Bounds, Text: "check remains"}}})
	next.Lines[1].Cost, next.Advice, next.Inlined = 96, "move line 11", annotate.Copies{Places: 2, Bytes: 30}
	next.Trees = []*annotate.Node{{Name: next.Name, Bytes: 100, Children: []*annotate.Node{{Name: "peek", At: "read.go:11", Bytes: 9}}}}
	return &Report{
		Title: "example.com/m", Target: "go1.26 linux/amd64",
		Funcs:  []*annotate.Func{function("zigzag", 9, 0), function("Alpha", 80, 12), next, function("beta", 100, 2), function("huge", 1000, 0)},
		Result: &finding.Result{Summary: finding.Summary{Held: 3, Violated: 1, Unproven: 1}},
		Findings: []Finding{
			{Finding: finding.Finding{Status: finding.Unproven, Level: policy.Error, Check: "inline", Message: "a stale name"}},
			{Listings: []int{2}, Finding: finding.Finding{
				Status: finding.Violated, Level: policy.Error, Check: "nobounds", Package: next.Package, Func: next.Name,
				Location: finding.Location{File: next.File, Line: 11}, Message: "a bounds check remains",
			}},
		},
	}
}

func TestPageSortsFiltersAndOpensSource(t *testing.T) { browse(t, smallReport(), "testBrowsing") }

func TestPageFollowsTheSystemTheme(t *testing.T) {
	browse(t, smallReport(), "testDark", "--blink-settings=preferredColorScheme=0")
}

func TestPageShowsWhatItsAddressNames(t *testing.T) { browse(t, smallReport(), "testAddress") }

func TestFocusFollows(t *testing.T) {
	r := &Report{Title: "example.com/m"}
	for i := range 250 {
		r.Funcs = append(r.Funcs, function(fmt.Sprint("f", i), 9, 0))
	}
	browse(t, r, "testFocus")
}

func TestLongNamesStayWholeBesideTheirNumbers(t *testing.T) {
	r := smallReport()
	r.Funcs = append(r.Funcs, function("(*decompressor).huffmanBytesReaderWithAVeryLongNameIndeed", 9, 0))
	browse(t, r, "testLongNames")
}

func TestPickingAPackage(t *testing.T) {
	outer, inner := function("outer", 9, 0), function("inner", 9, 0)
	outer.Package, outer.File = "example.com/m/flate", "flate/a.go"
	inner.Package, inner.File = "example.com/m/flate/inner", "flate/inner/a.go"
	browse(t, &Report{Title: "example.com/m", Funcs: []*annotate.Func{outer, inner}}, "testPackages")
}

func TestWarningsAreCountedApart(t *testing.T) {
	r := smallReport()
	r.Findings[1].Level = policy.Warning
	browse(t, r, "testWarnings")
}

func TestProfileShowsOnFunctionsAndLines(t *testing.T) {
	r := smallReport()
	r.Findings = nil
	for _, f := range r.Funcs {
		f.Time = new(annotate.Time)
	}
	huge := r.Funcs[4]
	huge.Time = &annotate.Time{Self: 12.5, Total: 40}
	huge.Lines[0].Time = huge.Time
	browse(t, r, "testProfile")
}

func TestPageOfNothing(t *testing.T) { browse(t, &Report{Title: "example.com/m"}, "testEmpty") }

func TestMarkupStaysText(t *testing.T) {
	const text = `</script><!--<img src=x onerror="document.body.remove()"> &amp; %s ${1} é`
	f := function(text, 80, 1)
	f.Package, f.File, f.Shape, f.Verdict, f.Remarks = text, text, text, text, []string{text}
	f.Advice = text
	f.Lines = []annotate.Line{{Number: 1, Text: text, Decisions: []annotate.Decision{{Kind: program.Alloc, Text: text, Flow: []string{text}}}}}
	f.Trees = []*annotate.Node{{Name: text, At: text}}
	at := finding.Location{File: text, Line: 1}
	page := browse(t, &Report{Title: text, Target: text, Funcs: []*annotate.Func{f}, Result: &finding.Result{Skips: []string{text}}, Findings: []Finding{{
		finding.Finding{Rule: text, Package: text, Func: text, Location: at, Message: text, Hint: text, Related: []finding.Note{{Location: at, Message: text}}}, []int{0}, []int{0},
	}}}, "testMarkup")
	if strings.Contains(string(page), "onerror") {
		t.Error("the user's text is in the page unpacked")
	}
}

func TestLargeModuleIsPaged(t *testing.T) {
	const funcs, linesEach = 20_000, 15
	r := &Report{Title: "example.com/m", Result: new(finding.Result)}
	for i := range funcs {
		f := function(fmt.Sprint("f", i), i%400, i%7)
		for n := 1; n < linesEach; n++ {
			line := annotate.Line{Number: 10 + n, Text: fmt.Sprintf("\tsum += table[%d] * weigh(x%x)", i*n, i*i*n)}
			if n%3 == 0 {
				line.Decisions = []annotate.Decision{{Kind: annotate.Inlined, Text: fmt.Sprint("weigh", i+n)}}
			}
			f.Lines = append(f.Lines, line)
		}
		r.Funcs = append(r.Funcs, f)
		if i%4 == 0 {
			r.Findings = append(r.Findings, Finding{Finding: finding.Finding{Location: finding.Location{File: f.File, Line: 10}}, Listings: []int{i}})
		}
	}
	size := len(browse(t, r, "testLarge"))
	if t.Logf("the page is %d bytes", size); size > 8<<20 {
		t.Error("want at most 8 MiB")
	}
}
