package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/testenv"
)

// TestStandardLibrary reads all of std with its messages: nothing may be left unexplained.
func TestStandardLibrary(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("compiles the standard library with diagnostics")
	}
	testenv.Go(t)
	_, build, err := driver.Load(t.Context(), driver.Options{
		Dir: t.TempDir(), Self: filepath.Join(binDir, "gcgate"), Patterns: []string{"std"}, NoPolicy: true, Stderr: os.Stderr,
	})
	if err != nil {
		t.Fatal(err)
	}
	units, err := build.Named()
	if err != nil || len(units) < 300 {
		t.Fatalf("%d packages: %v", len(units), err)
	}
	replayMessages(t, units)
	if err := build.Require(units, output.Messages); err != nil {
		t.Fatal(err)
	}
	for _, u := range units {
		if err := build.Settle(func(p *program.Program) { wantAllExplained(t, p.Package(u)) }); err != nil {
			t.Error(err)
		}
	}
}

// replayMessages gives units the messages that the go command keeps in its cache,
// since each new build of gcgate would compile all of them again. It leaves the
// packages with cgo for gcgate to fetch, as the go command rewords what they print.
func replayMessages(t *testing.T, units []*program.Unit) {
	t.Helper()
	withCgo, err := testenv.Command(t, "list", "-f={{if .CgoFiles}}{{.ImportPath}}{{end}}", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiletest.Build(t, "", output.Flags(output.Messages), []string{"std"}, func(path string, printed io.Reader) {
		i := slices.IndexFunc(units, func(u *program.Unit) bool { return u.Path == path })
		if i < 0 || slices.Contains(strings.Fields(string(withCgo)), path) {
			return
		}
		raw, err := output.Parse(printed, runtime.GOARCH, output.Messages)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		units[i].Evidence = raw.Complete(nil)
	})
}

func wantAllExplained(t *testing.T, pkg *program.Package) {
	t.Helper()
	for _, fn := range pkg.Funcs() {
		if gap, ok := fn.Gap(facts.GapListing, facts.GapLines, facts.GapMessage, facts.GapVerdict); ok {
			t.Errorf("%s: %s: %s", fn.Main.Symbol, gap.Kind, gap.Text)
		}
		for _, v := range fn.Unallocated() {
			for site := range fn.Sites {
				if site.Role == sym.Boxes && site.Value == nil && site.Stack[0].SameLine(v.Pos) && v.Moved && len(site.Stack) == 1 {
					t.Errorf("%s: the allocation on line %d is not given to %s", fn.Main.Symbol, v.Line, v.What)
				}
			}
		}
	}
	for _, d := range pkg.Decls() {
		if !d.Generic && !d.Bodyless && d.Name != "_" && len(pkg.FuncsOf(pkg, d)) != 1 {
			t.Errorf("%s: %d pieces of code for %s at line %d", pkg.Path, len(pkg.FuncsOf(pkg, d)), d.Name, d.Line)
		}
	}
}
