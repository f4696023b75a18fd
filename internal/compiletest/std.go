package compiletest

import (
	"bufio"
	"bytes"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

var wholeStd = flag.Bool("std", false, "test all of the standard library, not a sample")

// Std returns the packages of the standard library that a test should cover:
// those given and a seeded sample of the others, or all under -std.
func Std(t testing.TB, always ...string) []string {
	t.Helper()
	if *wholeStd {
		return []string{"std"}
	}
	// The sample keeps to packages with few files and imports, which build quickly.
	const sampleSize, cheap = 8, `{{if and (lt (len .Deps) 65) (lt (len .GoFiles) 10)}}{{.ImportPath}}{{end}}`
	cmd := testenv.Command(t, "list", "-f={{if .GoFiles}}"+cheap+"{{end}}", "std")
	cmd.Env = environment("arm64") // It has no package that amd64 lacks.
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	paths := strings.Fields(string(out))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(paths), reflect.Swapper(paths))
	return append(paths[:sampleSize], always...)
}

// Build compiles the packages that patterns name with more flags, and returns
// their archives and those of their imports. It passes what the compiler prints
// for each package to printed. The go command replays that from its cache, so a
// second run compiles nothing. An empty goarch stands for this machine's own settings.
func Build(t testing.TB, goarch string, flags, patterns []string, printed func(path string, output io.Reader)) (archives map[string]string) {
	t.Helper()
	return BuildIn(t, t.TempDir(), goarch, flags, patterns, printed)
}

// BuildIn is [Build] in the folder dir, where the compiler writes its dumps. GOSSADIR
// would move those too, but it is in the cache key of every package that is imported.
func BuildIn(t testing.TB, dir, goarch string, flags, patterns []string, printed func(path string, output io.Reader)) (archives map[string]string) {
	t.Helper()
	cmd := testenv.Command(t, append([]string{"list", "-export", "-deps", "-f={{.ImportPath}} {{.Export}}", "-gcflags=" + strings.Join(flags, " ")}, patterns...)...)
	cmd.Dir, cmd.Env = dir, environment(goarch)
	var list bytes.Buffer
	cmd.Stdout = &list
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var path string
	var output bytes.Buffer
	flush := func() {
		if path != "" && printed != nil {
			printed(path, &output)
			output.Reset()
		}
	}
	lines := bufio.NewScanner(stderr)
	lines.Buffer(make([]byte, 1<<20), 1<<30)
	for lines.Scan() {
		if next, ok := bytes.CutPrefix(lines.Bytes(), []byte("# ")); ok {
			flush()
			path = string(next)
		} else {
			output.Write(lines.Bytes())
			output.WriteByte('\n')
		}
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%s: %v\n%.2000s", cmd, err, &output)
	}
	flush()
	archives = map[string]string{}
	for line := range strings.Lines(list.String()) {
		if path, file, ok := strings.Cut(strings.TrimSpace(line), " "); ok { // Package unsafe has no archive.
			archives[path] = file
		}
	}
	return archives
}

func environment(goarch string) []string {
	if goarch == "" {
		return os.Environ()
	}
	goos := "linux"
	if goarch == "wasm" {
		goos = "js"
	} else if system, arch, isPair := strings.Cut(goarch, "/"); isPair {
		goos, goarch = system, arch
	}
	return append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")
}

// GOROOT returns the root of the toolchain under test.
func GOROOT(t testing.TB) string {
	t.Helper()
	return testenv.Go(t).Root
}
