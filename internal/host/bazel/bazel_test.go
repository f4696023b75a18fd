package bazel

import (
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

// The stand-in for rules_go has no transitions, so these compiles are made up.
func TestConfigurationsStayApart(t *testing.T) {
	newCompile := func(path, goroot string, tags ...string) *compile {
		pkg := host.Package{Package: policy.Package{Path: path, LinkPath: path, Std: path == "bytes"}, Tags: tags}
		return &compile{Package: pkg, Export: goroot + "/" + path + strings.Join(tags, ""), Goroot: goroot}
	}
	users := []*compile{newCompile("p", "amd64"), newCompile("p", "arm64"), newCompile("p", "arm64", "x")}
	for _, c := range users {
		c.Imports = []string{c.Goroot + "/bytes"}
	}
	build := func(std ...*compile) (*program.Build, error) {
		g := newGraph("/", &summary{Packages: std}, &summary{Packages: users})
		return g.build(t.Context(), func(c *compile) bool { return !c.Std })
	}
	if _, err := build(newCompile("bytes", "amd64")); err == nil || !strings.Contains(err.Error(), "p imports arm64/bytes") {
		t.Fatalf("without the import for arm64, got %v", err)
	}
	b, err := build(newCompile("bytes", "amd64"), newCompile("bytes", "arm64"))
	if err != nil {
		t.Fatal(err)
	}
	if len(b.Units) != len(users) || len(b.Imported) != len(users) {
		t.Fatalf("got %d units and %d imports, want %d of each", len(b.Units), len(b.Imported), len(users))
	}
	if err := b.Settle(func(p *program.Program) {
		for _, u := range b.Units {
			if imported := p.Package(u).Lookup("bytes"); imported.Unit != u.Imports[0] || imported.Lookup("p").Unit != u {
				t.Errorf("%s is joined with %s", u.Configuration, imported.Configuration)
			}
		}
	}); err != nil {
		t.Fatal(err)
	}
}
