// Package compiletest gives the tests of parsers real compiler output to read.
package compiletest

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

// Sample is a package without imports that has one of most things.
//
//go:embed testdata/sample.go
var Sample string

// LinkPath is the package path in the symbols of what is compiled.
const LinkPath = "example.com/sample"

// A Result is what the compiler read, printed and wrote.
type Result struct {
	// File is the path of the source, and ArchiveFile that of Archive.
	File, ArchiveFile string
	Output, Archive   []byte
}

// Compile compiles a source without imports for goarch, with full diagnostics.
// goarch can also be a pair such as "aix/ppc64".
func Compile(t testing.TB, goarch, source string, flags ...string) Result {
	t.Helper()
	dir := t.TempDir()
	r := Result{File: filepath.Join(dir, "sample.go"), ArchiveFile: filepath.Join(dir, "sample.a")}
	if err := os.WriteFile(r.File, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{"tool", "compile", "-p", LinkPath, "-pack", "-o", r.ArchiveFile, "-m=2", "-d=ssa/check_bce/debug=1", "-d=pctab=pctoinline"}
	cmd := testenv.Command(t, slices.Concat(args, flags, []string{r.File})...)
	cmd.Env = environment(goarch)
	var err error
	if r.Output, err = cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, r.Output)
	}
	if r.Archive, err = os.ReadFile(r.ArchiveFile); err != nil {
		t.Fatal(err)
	}
	return r
}
