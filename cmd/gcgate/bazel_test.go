package main

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Bazel's exit statuses.
const (
	buildFailed = 1
	testFailed  = 3
)

// spawned builds, and returns how many commands of each mnemonic really ran.
func (w *bazelWorkspace) spawned(args ...string) map[string]int {
	w.t.Helper()
	log := filepath.Join(w.root, "spawns.json")
	w.bazel(0, append(args, "--execution_log_json_file="+log)...)
	counts := map[string]int{}
	for entries := json.NewDecoder(strings.NewReader(w.read(log))); ; {
		var spawn struct {
			Mnemonic string
			CacheHit bool
		}
		err := entries.Decode(&spawn)
		if err == io.EOF {
			return counts
		}
		if w.must(err); !spawn.CacheHit {
			counts[spawn.Mnemonic]++
		}
	}
}

// findingLines returns the first line of each finding. Bazel's generated file goes by its source.
func findingLines(output string) []string {
	lines := regexp.MustCompile(`(?m)^[\w/.]+:\d+(:\d+)?: .* \(\w+\)$`).FindAllString(strings.ReplaceAll(output, ".gen.go", ".go"), -1)
	slices.Sort(lines)
	return lines
}

func (w *bazelWorkspace) wantSpawned(after string, want map[string]int, args ...string) {
	w.t.Helper()
	ran := w.spawned(args...)
	if delete(ran, "GcgateDescribe"); !maps.Equal(ran, want) {
		w.t.Fatalf("after %s ran %v, want %v", after, ran, want)
	}
}

func TestBazelExample(t *testing.T) {
	t.Parallel()
	w := newBazelWorkspace(t)
	if ran := w.spawned("test", "//..."); ran["GoCompilePkg"] != 2 || ran["GcgateJudge"] != 2 {
		t.Fatalf("want two packages compiled and judged, ran %v", ran)
	}
	w.want(w.read("bazel-testlogs/gcgate_test/test.log"), "3 held, 0 violated")

	// A violation fails the build and the test, and its fix passes.
	w.edit("varint/varint.go", "i < len(b)", "i < 10")
	const finding = "varint/varint.go:7:"
	w.want(w.bazel(buildFailed, "build", "//..."), "\n"+finding, `(nobounds, "the decoder stays lean")`)
	w.want(w.bazel(testFailed, "test", "//:gcgate_test"), finding)
	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	w.must(xml.Unmarshal([]byte(w.read("bazel-testlogs/gcgate_test/test.xml")), &report))
	w.want(strings.Join(report.Failures, "\n"), finding)
	w.bazel(0, "build", "--norun_validations", "--output_groups=gcgate_sarif,gcgate_test_sarif", "//...")
	for _, name := range []string{"bazel-bin/varint/varint.gcgate.sarif", "bazel-bin/gcgate_test.sarif"} {
		w.want(w.read(name), `"varint/varint.go"`, "nobounds")
	}

	// The aspect lets through code that does not ship, and the test judges the code that does.
	for _, flag := range []string{"--compilation_mode=dbg", "--@rules_go//go/config:debug"} {
		w.want(w.bazel(testFailed, "test", flag, "//..."), "not checked: //varint:varint is built with -N", finding)
	}
	w.edit("varint/varint.go", "i < 10", "i < len(b)")
	w.bazel(0, "test", "//...")

	// A policy edit reaches only the package that it concerns, though the lines of its rule move.
	w.write("gcgate.toml", "[[rule]]\npackages = [\"./cmd/sum\"]\nmax_frame = 1000\n"+w.read("gcgate.toml"))
	w.wantSpawned("a new rule", map[string]int{"GcgateJudge": 1}, "build", "//cmd/sum")
	w.edit("gcgate.toml", `"nobounds", `, `"nobounds", "nocall", `)
	w.wantSpawned("a new check", map[string]int{"GcgateJudge": 1}, "build", "//cmd/sum")

	w.bazel(0, "build", "--output_groups=+gcgate_facts", "//...")
	if got, want := w.read("bazel-bin/varint/varint.gcgate.json"), w.run(0, filepath.Join(binDir, "gcgate"), "facts", "./varint"); got != want {
		t.Fatalf("Bazel's facts:\n%s\ngcgate facts:\n%s", got, want)
	}

	w.bazel(0, "clean", "--expunge")
	if ran := w.spawned("build", "//..."); len(ran) > 0 {
		t.Fatalf("the disk cache missed %v", ran)
	}
}

func TestBazelVerdicts(t *testing.T) {
	t.Parallel()
	w := newBazelWorkspace(t)
	w.extract("verdicts.txtar", w.dir)
	w.edit(".bazelrc", "//:gcgate.toml", "//:policies\nbuild --@gcgate//:baseline=//:baselines")
	gcgate, packages := filepath.Join(binDir, "gcgate"), []string{"-test", "./app", "./cmd/tool", "./gen", "./parts", "./text"}
	want := findingLines(w.run(exitFailed, append([]string{gcgate, "check"}, packages...)...))
	w.want(strings.Join(want, "\n"), "Small in Bad ", "BadAt", "BadBig does not inline", "BadMade", "BadInTest", "BadTool", "BadAppend -> utf8.AppendRune")
	for _, out := range []string{w.bazel(buildFailed, "build", "//..."), w.bazel(testFailed, "test", "--norun_validations", "//:gcgate_test")} {
		if got := findingLines(out); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q, in:\n%s", got, want, out)
		}
		w.want(out, "its statements cost")
	}
	// The program lies behind a filegroup and a genrule, and a library behind its test.
	w.want(w.bazel(buildFailed, "build", "//:release"), "app/bad.go:7", "gen/gen.go:6")
	w.want(w.bazel(buildFailed, "build", "//text:text_test"), "BadAppend")

	// Flags and tags choose what is judged.
	w.bazel(0, "build", "//:tool_user")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:tools", "//:tool_user"), "BadTool")
	if got := findingLines(w.bazel(buildFailed, "build", "--@gcgate//:packages=//...,-//app,-//gen,-//text/...", "//...")); len(got) != 1 {
		t.Fatalf("want only BadTool, got %q", got)
	}
	w.edit("cmd/tool/BUILD.bazel", `name = "tool",`, `name = "tool", tags = ["no-gcgate"],`)
	w.bazel(0, "build", "//cmd/tool:all")

	// The baselines that Bazel writes are those of gcgate baseline, and excuse the findings.
	w.bazel(0, "build", "--output_groups=gcgate_baseline", "//:gcgate_test")
	w.run(0, append([]string{gcgate, "baseline"}, packages...)...)
	for made, name := range map[string]string{".baseline": "gcgate.baseline", ".baselines/gen/gcgate.baseline": "gen/gcgate.baseline"} {
		if got, want := w.read("bazel-bin/gcgate_test"+made), w.read(name); got != want {
			t.Fatalf("Bazel's %s:\n%s\nthat of gcgate baseline:\n%s", name, got, want)
		}
	}
	w.bazel(0, "test", "//...")

	// The outputs are the same in another sandbox and without one.
	outputs := func() (all string) {
		names, err := filepath.Glob(w.path("bazel-bin/*/*.gcgate/*"))
		more, _ := filepath.Glob(w.path("bazel-bin/external/*/stdlib.gcgate/*"))
		if w.must(err); len(names) == 0 || len(more) == 0 {
			t.Fatal("no summaries were found")
		}
		for _, name := range slices.Concat(names, more, []string{"bazel-bin/gcgate_test.txt", "bazel-bin/gcgate_test.xml"}) {
			all += w.read(name)
		}
		return all
	}
	first := outputs()
	w.bazel(0, "clean")
	w.bazel(0, "build", "--disk_cache=", "--spawn_strategy=local", "//...")
	if outputs() != first || strings.Contains(first, w.root) {
		t.Fatal("the outputs depend on where they were made")
	}

	// An edit that leaves the importer's compile alone still reaches a check that follows calls.
	w.edit("app/bad.go", "func Bad() {", "//"+"gcgate:noalloc\nfunc Follows() { gen.Opaque() }\n\nfunc Bad() {")
	w.edit("gen/gen.go", "func opaque() {}", "func opaque() {}\n\nvar keep *int\n\n//go:noinline\nfunc Opaque() { keep = nil }")
	w.bazel(0, "build", "//app")
	w.edit("gen/gen.go", "keep = nil", "keep = new(int)")
	w.want(w.bazel(buildFailed, "build", "//app"), "Follows can allocate")

	// Only the test can see that a rule's package is not built.
	w.want(w.bazel(testFailed, "test", "//:narrow_test"), `"./gen" matches no package`)

	// Rules reach into the standard library, and the binary can be built by Bazel.
	w.write("gcgate.toml", "[[rule]]\npackages = [\"unicode/utf8\"]\nfuncs = [\"ValidRune\"]\nmax_cost = 1\n")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:binary=//:built", "//text"), "/src/unicode/utf8/utf8.go:", "ValidRune", "(max_cost)")
}

func TestBazelNeverPassesInSilence(t *testing.T) {
	t.Parallel()
	w := newBazelWorkspace(t)
	const changed = "gcgate cannot replay"
	w.want(w.bazel(buildFailed, "build", "--define=release=mnemonic", "//varint"), "no GoCompilePkg action", changed)
	// Nothing is compiled again until a check needs the compiler's messages.
	w.bazel(0, "test", "--define=release=sdk", "//:gcgate_test")
	w.edit("varint/varint.go", "//"+"gcgate:inline", "")
	w.bazel(0, "build", "--define=release=sdk", "//...")
	w.edit("gcgate.toml", "require", "max_cost = 1000\nrequire")
	w.want(w.bazel(buildFailed, "build", "--define=release=sdk", "//varint"), "did not use the compiler", changed)
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:binary=@gcgate//:unset", "//varint"), "set --@gcgate//:binary")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:policy=@gcgate//:unset", "//varint"), "set --@gcgate//:policy")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:packages=varint", "//varint"), "not varint")

	for _, c := range []struct{ old, replacement, want string }{
		{`"Decode"`, `"Decoder"`, `gcgate.toml:4: unproven: "Decoder" matches no function`},
		{"require", "requires", "gcgate.toml:6"},
		{"max_cost", "hot = { profile = \"cpu.pgo\", percent = 80 }\nmax_cost", "Bazel does not know of cpu.pgo"},
	} {
		policy := w.read("gcgate.toml")
		w.edit("gcgate.toml", c.old, c.replacement)
		w.want(w.bazel(buildFailed, "build", "//varint"), c.want)
		w.want(w.bazel(testFailed, "test", "//:gcgate_test"), c.want)
		w.write("gcgate.toml", policy)
	}

	w.write("gcgate.toml", "")
	w.want(w.bazel(testFailed, "test", "//:gcgate_test"), "nothing to check")
	w.edit("BUILD.bazel", `"//cmd/sum"`, `"gcgate.toml"`)
	w.want(w.bazel(buildFailed, "test", "//:gcgate_test"), "no Go package is compiled")
}

// wantFindings requires one finding for each of the parts, and no other.
func (w *bazelWorkspace) wantFindings(output string, parts ...string) {
	w.t.Helper()
	lines := regexp.MustCompile(`(?m)^\S+:\d+(:\d+)?: .* \(\w+\)$`).FindAllString(output, -1)
	isMissing := func(part string) bool { return !strings.Contains(strings.Join(lines, "\n"), part) }
	if len(lines) != len(parts) || slices.ContainsFunc(parts, isMissing) {
		w.t.Fatalf("want a finding for each of %q in:\n%s", parts, output)
	}
}

// The steps share a workspace, since starting Bazel takes longer than any of them.
func TestBazelLayouts(t *testing.T) {
	t.Parallel()
	w := newBazelWorkspace(t)
	w.extract("layouts.txtar", w.dir)
	w.edit(".bazelrc", "//:gcgate.toml", "//:policy\nbuild --@gcgate//:baseline=//:gcgate.baseline")

	// Neither the name of the output folder nor its absence from paths changes a verdict.
	all := []string{"BadOwn", "BadShared", "made/made.go:4", "Box", "BadExternal", "BadInternal", "ValidRune"}
	w.wantFindings(w.bazel(buildFailed, "build", "--platform_suffix=remote-exec", "--experimental_output_paths=strip", "//..."), all...)
	w.wantFindings(w.bazel(buildFailed, "build", "//..."), all...)

	// One service can be judged by the policy of all.
	w.wantFindings(w.bazel(testFailed, "test", "--norun_validations", "//:part_test"), "BadOwn", "BadShared", "ValidRune")

	// A test that does not see every instance leaves their entries alone, and those of the listed test files.
	record := func(status int, test string) (baseline, output string) {
		output = w.bazel(status, "build", "--output_groups=gcgate_baseline", "//:"+test)
		return w.read("bazel-bin/" + test + ".baseline"), output
	}
	baseline, _ := record(0, "whole_test")
	w.want(baseline, "Box", "BadInternal", "example.com/sum/box_test")
	w.write("gcgate.baseline", baseline)
	if got, _ := record(0, "some_test"); got != baseline {
		t.Fatalf("a test with some of the binaries changed the baseline from:\n%s\nto:\n%s", baseline, got)
	}
	// A test that cannot check says so, and offers the baseline as it is.
	got, output := record(buildFailed, "narrow_test")
	if w.want(output, "matches no package", "partial = True"); got != baseline {
		t.Fatalf("a test that could not check offers the baseline:\n%s", got)
	}

	// Facts can be compared.
	facts := func() string {
		w.bazel(0, "build", "--output_groups=gcgate_facts", "//varint")
		dir := t.TempDir()
		w.copy("bazel-bin/varint/varint.gcgate.json", filepath.Join(dir, "varint.json"))
		return dir
	}
	old := facts()
	w.edit("varint/varint.go", "i < len(b)", "i < 10")
	w.want(w.run(exitFailed, filepath.Join(binDir, "gcgate"), "diff", old, facts()), "Decode", "bounds check")

	// Names go stale in a test's file, in a generated library, and in a part that is imported as it is.
	w.bazel(0, "build", "//...")
	w.edit("box/box_test.go", "func helper", "func renamed")
	w.edit("made/made.go.in", "func Allowed", "func Renamed")
	w.edit("proto/proto.go.in", "func Get", "func Renamed")
	w.wantFindings(w.bazel(buildFailed, "build", "//box", "//made", "//proto"), `"helper" matches no`, `"Allowed" matches no`)
	w.want(w.bazel(buildFailed, "build", "//one"), `"Get" matches no`)
	w.want(w.bazel(testFailed, "test", "--norun_validations", "//:some_test"), `"helper" matches no`)
}

func TestBazelWithoutModules(t *testing.T) {
	t.Parallel()
	w := newBazelWorkspace(t)
	if !regexp.MustCompile(`release [78]\.`).MatchString(w.bazel(0, "info", "release")) {
		t.Skip("Bazel 9 reads no WORKSPACE")
	}
	rc := filepath.Join(w.root, "bazelrc")
	w.write(rc, regexp.MustCompile(`.*--override_module.*\n`).ReplaceAllString(strings.Replace(w.read(rc), "--noenable_workspace", "--enable_workspace --noenable_bzlmod --host_platform=@platforms//host", 1), ""))
	// The comment leaves out Bazel's own toolchains, which it would download.
	w.write("WORKSPACE", `# __SKIP_WORKSPACE_SUFFIX__
local_repository(name = "io_bazel_rules_go", path = "../../modules/rules_go")
local_repository(name = "gcgate", path = "..", repo_mapping = {"@rules_go": "@io_bazel_rules_go"})
`)
	for _, name := range []string{"platforms", "rules_shell"} {
		w.write("WORKSPACE", w.read("WORKSPACE")+fmt.Sprintf("local_repository(name = %q, path = \"../../modules/%[1]s\")\n", name))
	}
	for _, name := range []string{"varint/BUILD.bazel", "cmd/sum/BUILD.bazel"} {
		w.edit(name, "@rules_go", "@io_bazel_rules_go")
	}
	w.edit("varint/varint.go", "i < len(b)", "i < 10")
	w.want(w.bazel(buildFailed, "build", "//cmd/sum"), "\nvarint/varint.go:7:")
	w.bazel(0, "build", "-c", "dbg", "//:gcgate_test", "--output_groups=gcgate_baseline")
	w.want(w.read("bazel-bin/gcgate_test.baseline"), "Decode nobounds")
}
