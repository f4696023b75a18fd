package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/objfile"
)

// TestStandardLibrary captures all of std: nothing may be left unexplained, and
// the screen of plain object files must see every call that the listing shows.
func TestStandardLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the standard library with diagnostics")
	}
	session, err := driver.Open(driver.Options{
		Dir: t.TempDir(), Self: filepath.Join(binDir, "gcgate"), Patterns: []string{"std"},
		NoPolicy: true, CaptureNamed: true, OneOff: true, Stderr: os.Stderr,
	})
	if err != nil {
		t.Fatal(err)
	}
	build, err := session.Load(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	packages, err := build.Named()
	if err != nil || len(packages) < 300 {
		t.Fatalf("%d packages: %v", len(packages), err)
	}
	for _, p := range packages {
		pkg, err := p.Load()
		if err != nil {
			t.Fatal(err)
		}
		wantAllExplained(t, pkg)
		wantScreenSeesCalls(t, pkg, p.Archive())
	}
}

func wantAllExplained(t *testing.T, pkg *facts.Package) {
	t.Helper()
	gaps := slices.Clone(pkg.Gaps)
	compiled := map[int]bool{}
	for _, fn := range slices.Concat(pkg.Funcs, pkg.Generated) {
		compiled[fn.Decl] = true
		for code := range fn.Code() {
			gaps = append(gaps, code.Gaps...)
		}
	}
	for _, gap := range gaps {
		t.Errorf("%s: %s: %s", pkg.Path, gap.Kind, gap.Text)
	}
	for i, d := range pkg.Decls {
		if !compiled[i] && !d.Generic && !d.Bodyless {
			t.Errorf("%s: no code for %s at %s", pkg.Path, d.Name, d.Pos)
		}
	}
}

func wantScreenSeesCalls(t *testing.T, pkg *facts.Package, name string) {
	t.Helper()
	file, err := archive.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	object, err := objfile.Parse(file.Member(archive.Object))
	if err != nil {
		t.Fatalf("%s: %v", pkg.Path, err)
	}
	used, defined := object.Uses([][]byte{nil}, func(string) bool { return true })
	for _, fn := range pkg.Funcs {
		if fn.Origin != "" && !slices.Contains(defined, fn.Symbol) {
			t.Errorf("%s: the screen misses the instance %s", pkg.Path, fn.Symbol)
		}
		for code := range fn.Code() {
			for _, c := range code.Calls {
				// A package with demands is captured, so it is never screened for its own functions.
				home, name := sym.Split(c.Callee)
				foreign := home != pkg.LinkPath && home != "runtime" && home != "" && !strings.Contains(home, ":") && sym.TrimClosure(name) == name
				if foreign && !slices.Contains(used, c.Callee) && !slices.ContainsFunc(pkg.Funcs, func(f *facts.Func) bool { return f.Symbol == c.Callee }) {
					t.Errorf("%s: the screen misses the call of %s in %s", pkg.Path, c.Callee, fn.Name)
				}
			}
		}
	}
}
