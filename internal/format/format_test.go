package format

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/policy"
)

func newFinding(file string, line int, message string) finding.Finding {
	return finding.Finding{
		Status: finding.Violated, Level: policy.Error, Check: "nobounds", Package: "m/p", Func: "F",
		Location: finding.Location{File: file, Line: line}, Message: message, Hint: "try this",
	}
}

// render writes the findings of a module that is in the folder mod of its repository.
func render(t *testing.T, name string, findings ...finding.Finding) string {
	t.Helper()
	top := t.TempDir()
	root := filepath.Join(top, "mod")
	if err := os.Mkdir(root, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "wide.go"), []byte("π := s[i]\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	opts := Options{Cwd: root, Repository: top, Anchors: []string{"/elsewhere/gcgate.toml", filepath.Join(root, "go.mod")}}
	if err := Write(&out, name, &finding.Result{Root: root, Findings: findings}, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decode[T any](t *testing.T, unmarshal func([]byte, any) error, text string) (value T) {
	t.Helper()
	if err := unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

func TestEscapes(t *testing.T) {
	for _, tt := range []struct {
		escape   func(string) string
		in, want string
	}{
		{EscapeText, "(*T).M\ts[a::b] π", "(*T).M\ts[a::b] π"},
		{EscapeText, "a\r\n\x1b[2J\u009b\u202e\xff", `a\r\n\x1b[2J\u009b\u202e\xff`},
		{EscapeText, " \u00a0::error::x", " \u00a0\\x3a:error::x"},
		{EscapeText, ":", `\x3a`},
		{EscapeText, "a ##[error] ##vso[task]", `a ##\x5berror] ##vso\x5btask]`},
		{EscapeMarkdown, "costs 57: a.b (c)", "costs 57: a.b (c)"},
		{EscapeMarkdown, "(*T).M_x|`~$\\", "(\\*T).M\\_x\\|\\`\\~\\$\\\\"},
		{EscapeMarkdown, "<b>&amp;![a](b)\n#1", `&lt;b&gt;&amp;amp;!\[a\](b)\\n\#1`},
		{EscapeMarkdown, "https://www.example.com @a", `https\://www\.example.com @&#8203;a`},
		{EscapeMarkdown, "    - a", `\- a`},
		{EscapeMarkdown, "12. a", `12\. a`},
		{MarkdownCode, "a|b", "`a\\|b`"},
		{MarkdownCode, "`a``", "``` `a`` ```"},
	} {
		if got := tt.escape(tt.in); got != tt.want {
			t.Errorf("%q becomes %q, want %q", tt.in, got, tt.want)
		}
	}
}

func TestTextStaysTextInEveryFormat(t *testing.T) {
	const odd = "::error::<b>]]>|[a](b){0}%0A,##[error]\x1b[2J\x00\u009b\u202e\xff\r\n::stop-commands::x"
	f := newFinding(odd, 1, odd)
	f.Rule, f.Package, f.Func, f.Hint = odd, odd, odd, odd
	f.Related = []finding.Note{{Message: odd}, {Location: f.Location, Message: odd}}
	plain := newFinding("a.go", 1, "a")
	plain.Related = []finding.Note{{Message: "a"}, {Location: plain.Location, Message: "a"}}
	for _, name := range Names() {
		out := render(t, name, f)
		if got, want := strings.Count(out, "\n"), strings.Count(render(t, name, plain), "\n"); got != want {
			t.Errorf("%s has %d lines, want %d:\n%s", name, got, want, out)
		}
		if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s has a character that does not print: %q", name, out)
		}
		for line := range strings.Lines(strings.TrimPrefix(out, "::error file=")) {
			isCommand := strings.HasPrefix(strings.TrimSpace(line), "::")
			if isCommand || strings.Contains(line, "##[") && name != "github" {
				t.Errorf("%s has a command for the runner: %s", name, line)
			}
		}
	}
	valid := strings.ToValidUTF8(odd, "\ufffd")
	if got := decode[struct{ Findings []finding.Finding }](t, json.Unmarshal, render(t, "json", f)).Findings[0].Message; got != valid {
		t.Errorf("JSON has %q, want %q", got, valid)
	}
	if got := decode[junitReport](t, xml.Unmarshal, render(t, "junit", f)).Suite.Cases[0].Failure.Message; got != visible(odd) {
		t.Errorf("JUnit has %q, want %q", got, visible(odd))
	}
}

func TestGitHubEscapes(t *testing.T) {
	got, _, _ := strings.Cut(render(t, "github", newFinding("a:b,100%\n.go", 3, "x%0A")), "\n")
	want := `::error file=mod/a%3Ab%2C100%25%0A.go,line=3,title=gcgate nobounds::x%250A (nobounds)%0Atry this%0Aat mod/a:b,100%25\n.go:3`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSARIFPlaces(t *testing.T) {
	wide, allow := newFinding("wide.go", 1, "T{0}"), newFinding("a b:#.go", 0, "f[i](x)")
	wide.Column = 8
	allow.Check, allow.Level, allow.Func = finding.AllowCheck, policy.Warning, ""
	out := render(t, "sarif", wide, allow, newFinding("/goroot/io.go", 7, "m"), newFinding("", 0, "m"), newFinding("../up.go", 2, "m"))
	run := decode[sarifLog](t, json.Unmarshal, out).Runs[0]
	var got []string
	for _, r := range run.Results {
		at := r.Locations[0].Physical
		first, _, _ := strings.Cut(r.Message.Text, "\n")
		got = append(got, fmt.Sprintln(at.Artifact.URI, at.Region, r.Level, run.Tool.Driver.Rules[r.RuleIndex].ID, first))
	}
	want := []string{
		"mod/wide.go {1 7} error nobounds T{{0}} (nobounds)\n",
		"mod/a%20b%3A%23.go {1 0} warning allow f\\[i\\](x) (allow)\n",
		"mod/go.mod {1 0} error nobounds /goroot/io.go:7: m (nobounds)\n",
		"mod/go.mod {1 0} error nobounds m (nobounds)\n",
		"up.go {2 0} error nobounds m (nobounds)\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLongSARIFKeepsTheWorst(t *testing.T) {
	warning, doubt, violation := newFinding("a.go", 1, "warning"), newFinding("b.go", 1, "doubt"), newFinding("c.go", 1, "violation")
	warning.Level, doubt.Status = policy.Warning, finding.Unproven
	violation.Related = slices.Repeat([]finding.Note{{Location: doubt.Location}}, 2000)
	findings := slices.Concat([]finding.Finding{warning}, slices.Repeat([]finding.Finding{doubt}, 25_000), []finding.Finding{violation})
	run := decode[sarifLog](t, json.Unmarshal, render(t, "sarif", findings...)).Runs[0]
	first, last := run.Results[0], run.Results[len(run.Results)-1]
	if len(run.Results) != 25_000 || first.Level != policy.Error || len(last.Related) != 999 {
		t.Errorf("%d results, from a %s to one with %d related places", len(run.Results), first.Level, len(last.Related))
	}
	if got := fmt.Sprint(run.Invocations); !strings.Contains(got, "25000 of 25002") {
		t.Errorf("the cut is announced as %s", got)
	}
}

func TestFindingsKeepTheirIdentity(t *testing.T) {
	at := func(line, cost int, goroot string) []finding.Finding {
		return []finding.Finding{
			newFinding("a.go", line, "s[i]"), newFinding("a.go", line, "s[i]"), newFinding("a.go", line+1, "s[i]"),
			newFinding("a.go", line, fmt.Sprintf("cost %d at line %d", cost, line)), newFinding(goroot+"/io.go", line, "s[i]"),
		}
	}
	for name, identities := range map[string]func(string) []string{
		"sarif": func(out string) (ids []string) {
			for _, r := range decode[sarifLog](t, json.Unmarshal, out).Runs[0].Results {
				ids = append(ids, r.Fingerprints.Line)
			}
			return ids
		},
		"gitlab": func(out string) (ids []string) {
			for _, issue := range decode[[]gitlabIssue](t, json.Unmarshal, out) {
				ids = append(ids, issue.Fingerprint)
			}
			return ids
		},
		"junit": func(out string) (ids []string) {
			for _, c := range decode[junitReport](t, xml.Unmarshal, out).Suite.Cases {
				if c.Failure != nil {
					ids = append(ids, c.Class+" "+c.Name)
				}
			}
			return ids
		},
	} {
		before, after := identities(render(t, name, at(3, 96, "/go")...)), identities(render(t, name, at(40, 101, "/opt/go")...))
		if !slices.Equal(before, after) {
			t.Errorf("%s: moving changes\n%q to\n%q", name, before, after)
		}
		if slices.Sort(before); len(slices.Compact(before)) != 5 {
			t.Errorf("%s: want 5 distinct in %q", name, after)
		}
	}
}

func TestSharedHintIsShownOnce(t *testing.T) {
	for findings, want := range map[int]int{3: 3, 4: 1} {
		out := render(t, "text", slices.Repeat([]finding.Finding{newFinding("a.go", 1, "m")}, findings)...)
		if got := strings.Count(out, "try this"); got != want {
			t.Errorf("%d findings have %d hints, want %d", findings, got, want)
		}
	}
}

func TestTextSummaryAndColor(t *testing.T) {
	r := &finding.Result{Summary: finding.Summary{Held: 1, Skipped: 2, Baselined: 3}, Skips: []string{"why"}}
	for color, want := range map[bool]string{
		false: "skipped: why\n1 held, 0 violated, 0 unproven, 2 skipped, 3 baselined\n",
		true:  "\x1b[2mskipped: why\x1b[0m\n\x1b[32m1 held, 0 violated, 0 unproven, 2 skipped, 3 baselined\x1b[0m\n",
	} {
		var out strings.Builder
		if err := Write(&out, "text", r, Options{Color: color}); err != nil || out.String() != want {
			t.Errorf("got %q, %v; want %q", out.String(), err, want)
		}
	}
}

func TestLongMarkdownKeepsErrors(t *testing.T) {
	warning := newFinding("a.go", 1, "only a warning")
	warning.Level = policy.Warning
	out := render(t, "markdown", append(slices.Repeat([]finding.Finding{warning}, 2000), newFinding("z.go", 1, "the error"))...)
	missing := fmt.Sprintf("\n%d more did not fit", 2000-strings.Count(out, "only a warning"))
	if len(out) > 65536 || !strings.Contains(out, "the error") || !strings.Contains(out, missing) {
		t.Errorf("%d bytes, ending in %q", len(out), out[len(out)-200:])
	}
}
