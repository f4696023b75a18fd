package main

import (
	"encoding/json"
	"encoding/xml"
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

// findingLines returns the first line of each finding, once. Bazel's generated file goes by its source.
func findingLines(output string) []string {
	lines := regexp.MustCompile(`(?m)^[\w/.]+:\d+(:\d+)?: .* \((inline|nobounds|noalloc)\)$`).FindAllString(strings.ReplaceAll(output, ".gen.go", ".go"), -1)
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestBazelExample(t *testing.T) {
	w := newBazelWorkspace(t)
	if ran := w.spawned("test", "//..."); ran["GcgateCapture"] != 2 || ran["GcgateEnforce"] != 2 {
		t.Fatalf("want two packages captured and judged, ran %v", ran)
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

	// Code that does not ship is let through by the aspect, and refused by the test.
	w.want(w.bazel(0, "build", "-c", "dbg", "//..."), "not checked: //varint:varint is built with -N")
	w.want(w.bazel(testFailed, "test", "-c", "dbg", "//:gcgate_test"), "not the code that ships")
	w.edit("varint/varint.go", "i < 10", "i < len(b)")
	w.bazel(0, "test", "//...")

	// A policy edit recompiles nothing.
	w.edit("gcgate.toml", `"nobounds", `, `"nobounds", "nocall", `)
	if ran, want := w.spawned("build", "//..."), (map[string]int{"GcgateEnforce": 2, "GcgateTest": 1}); !maps.Equal(ran, want) {
		t.Fatalf("after a policy edit ran %v, want %v", ran, want)
	}

	w.bazel(0, "build", "--output_groups=gcgate_facts", "//varint")
	if got, want := w.read("bazel-bin/varint/varint.gcgate.json"), w.run(0, filepath.Join(binDir, "gcgate"), "facts", "./varint"); got != want {
		t.Fatalf("Bazel's facts:\n%s\ngcgate facts:\n%s", got, want)
	}

	w.bazel(0, "clean", "--expunge")
	if ran := w.spawned("build", "//..."); len(ran) > 0 {
		t.Fatalf("the disk cache missed %v", ran)
	}
}

func TestBazelVerdicts(t *testing.T) {
	w := newBazelWorkspace(t)
	w.extract("verdicts.txtar", w.dir)
	want := findingLines(w.run(exitFailed, filepath.Join(binDir, "gcgate"), "check", "-test", "./app", "./gen", "./text"))
	w.want(strings.Join(want, "\n"), "Small in Bad ", "BadAt", "BadMade", "BadInTest", "utf8.appendRuneNonASCII -> runtime.growslice")
	for _, out := range []string{w.bazel(buildFailed, "build", "//..."), w.bazel(testFailed, "test", "//:gcgate_test")} {
		if got := findingLines(out); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q, in:\n%s", got, want, out)
		}
	}
	// The program lies behind a filegroup and a genrule.
	w.want(w.bazel(buildFailed, "build", "//:release"), "app/bad.go:6", "gen/gen.go:6")

	// The outputs are the same in another sandbox and without one.
	outputs := func() (all string) {
		names, err := filepath.Glob(w.path("bazel-bin/*/*.gcgate/*.facts"))
		more, _ := filepath.Glob(w.path("bazel-bin/external/*/stdlib.gcgate/std.facts"))
		if w.must(err); len(names) == 0 || len(more) == 0 {
			t.Fatal("no bundles were found")
		}
		for _, name := range slices.Concat(names, more, []string{"bazel-bin/gcgate_test.txt", "bazel-bin/gcgate_test.xml"}) {
			all += w.read(name)
		}
		return all
	}
	first := outputs()
	w.bazel(0, "clean")
	w.bazel(buildFailed, "build", "--disk_cache=", "--spawn_strategy=local", "//...")
	if outputs() != first || strings.Contains(first, w.root) {
		t.Fatal("the outputs depend on where they were made")
	}

	// The baseline that Bazel writes is that of gcgate baseline, and excuses the findings.
	w.bazel(0, "build", "--output_groups=gcgate_baseline", "//:gcgate_test")
	baseline := w.read("bazel-bin/gcgate_test.baseline")
	w.run(0, filepath.Join(binDir, "gcgate"), "baseline", "-test", "./app", "./gen", "./text")
	if want := w.read("gcgate.baseline"); baseline != want {
		t.Fatalf("Bazel's baseline:\n%s\ngcgate baseline:\n%s", baseline, want)
	}
	w.bazel(0, "test", "--@gcgate//:baseline=//:gcgate.baseline", "//...")
	w.edit("text/text.go", "{ return utf8.ValidString(s) }", "{ return utf8.Valid(make([]byte, len(s))) }")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:baseline=//:gcgate.baseline", "//text"), "Width can allocate")

	// Only the test can see that a rule's package is not built.
	w.want(w.bazel(testFailed, "test", "//:narrow_test"), `"./gen" matches no package`)

	// Rules reach into the standard library, and the binary can be built by Bazel.
	w.write("gcgate.toml", "[[rule]]\npackages = [\"unicode/utf8\"]\nfuncs = [\"ValidString\"]\nmax_size = 1\n")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:binary=//:built", "//text"), "\nunicode/utf8/utf8.go:", "ValidString", "(max_size)")
}

func TestBazelNeverPassesInSilence(t *testing.T) {
	w := newBazelWorkspace(t)
	const changed = "gcgate cannot replay"
	w.want(w.bazel(buildFailed, "build", "--define=release=mnemonic", "//varint"), "no GoCompilePkg action", changed)
	w.want(w.bazel(buildFailed, "build", "--define=release=sdk", "//varint"), "compiled 0 packages", changed)
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:binary=@gcgate//:unset", "//varint"), "set --@gcgate//:binary")
	w.want(w.bazel(buildFailed, "build", "--@gcgate//:policy=@gcgate//:unset", "//varint"), "set --@gcgate//:policy")

	for _, c := range []struct{ old, replacement, want string }{
		{`"Decode"`, `"Decoder"`, `gcgate.toml:4: unproven: "Decoder" matches no function`},
		{"require", "requires", "gcgate.toml:5"},
		{"require", "hot = { profile = \"cpu.pgo\", percent = 80 }\nrequire", "Bazel does not know of cpu.pgo"},
	} {
		policy := w.read("gcgate.toml")
		w.edit("gcgate.toml", c.old, c.replacement)
		w.want(w.bazel(buildFailed, "build", "//varint"), c.want)
		w.want(w.bazel(testFailed, "test", "//:gcgate_test"), c.want)
		w.write("gcgate.toml", policy)
	}

	w.write("gcgate.toml", "")
	w.edit("varint/varint.go", "//"+"gcgate:inline", "//")
	w.want(w.bazel(testFailed, "test", "//:gcgate_test"), "nothing to check")
	w.edit("BUILD.bazel", `"//cmd/sum"`, `"gcgate.toml"`)
	w.want(w.bazel(buildFailed, "test", "//:gcgate_test"), "no Go package is compiled")
}
