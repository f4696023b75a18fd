package bazel

import (
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/policy"
)

// These cover what the stand-in for rules_go cannot build: transitions.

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
	if _, err := g.build(&check.Gate{Policy: new(policy.Policy)}); err == nil || !strings.Contains(err.Error(), "p imports bytes, whose compile was not captured") {
		t.Fatalf("without the import for arm64, got %v", err)
	}
	add(&g.imported, record{Path: "bytes", Goroot: "arm64", Std: true})
	b, err := g.build(&check.Gate{Policy: new(policy.Policy)})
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
