package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gcgate/gcgate/facts"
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
	if err := build.Require(units, output.Messages); err != nil {
		t.Fatal(err)
	}
	for _, u := range units {
		if err := build.Settle(func(p *program.Program) { wantAllExplained(t, p.Package(u)) }); err != nil {
			t.Error(err)
		}
	}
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
