package bazel

import (
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
)

// These cover what the stand-in for rules_go cannot build: cgo, and transitions.

func TestRelocate(t *testing.T) {
	const generated = "bazel-out/k8-opt/bin/p/gen.go"
	for _, c := range []struct {
		name, compilerDir string
		sources           []string
		files, want       []string
	}{
		{"cgo", "/sandbox/1/p", []string{"p/c.go"}, []string{"p/c.go", "../../../_cgo_gotypes.go"}, []string{"c.go", "_cgo_gotypes.go"}},
		{"cgo after plain Go", ".", []string{"p/a.go", "p/c.go"}, []string{"a.go", "p/c.go"}, []string{"a.go", "c.go"}},
		{"generated first", "bazel-out/k8-opt/bin/p", []string{generated, "p/a.go"}, []string{"gen.go", "../../../../p/a.go"}, []string{"gen.go", "a.go"}},
		{"subfolder", "p", []string{"p/a.go", "p/sub/b.go", generated}, []string{"sub/b.go", "../" + generated, "gram.y"}, []string{"sub/b.go", "gen.go", "gram.y"}},
	} {
		pkg := &facts.Package{Dir: c.compilerDir}
		for _, file := range c.files {
			pkg.Decls = append(pkg.Decls, &facts.Decl{Pos: facts.Pos{File: file}, Span: facts.Span{{File: file}}})
		}
		newLayout(c.sources, "/p").relocate(pkg)
		for i, d := range pkg.Decls {
			if pkg.Dir != "p" || d.File != c.want[i] || d.Span[0].File != c.want[i] {
				t.Errorf("%s: %s became %s and %s in %s, want %s in p", c.name, c.files[i], d.File, d.Span[0].File, pkg.Dir, c.want[i])
			}
		}
	}
}

func TestConfigurationsStayApart(t *testing.T) {
	g := &graph{root: "/"}
	add := func(list *[]*node, r record) {
		r.LinkPath = r.Path
		*list = append(*list, g.newNode(&r))
	}
	add(&g.judged, record{Path: "p", Goroot: "amd64", Imports: []string{"bytes"}})
	add(&g.judged, record{Path: "p", Goroot: "arm64", Imports: []string{"bytes"}})
	add(&g.judged, record{Path: "p", Goroot: "arm64", Tags: []string{"x"}, Imports: []string{"bytes"}})
	add(&g.imported, record{Path: "bytes", Goroot: "amd64", Std: true})
	if _, err := g.build(new(policy.Policy)); err == nil || !strings.Contains(err.Error(), "p imports bytes, whose compile was not captured") {
		t.Fatalf("without the import for arm64, got %v", err)
	}
	add(&g.imported, record{Path: "bytes", Goroot: "arm64", Std: true})
	b, err := g.build(new(policy.Policy))
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, u := range slices.Concat(b.Units, b.Imported) {
		ids = append(ids, u.ID)
	}
	if want := []string{"p", "p [arm64 ]", "p [arm64 x]", "bytes", "bytes [arm64 ]", "bytes [arm64 x]"}; !slices.Equal(ids, want) {
		t.Errorf("got %q, want %q", ids, want)
	}
}
