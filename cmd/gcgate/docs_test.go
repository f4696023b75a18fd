package main

import (
	"go/format"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
)

// TestFixingExamples runs the code in docs/fixing.md, each example as a package.
func TestFixingExamples(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "fixing.md"))
	if err != nil {
		t.Fatal(err)
	}
	codeBlock := regexp.MustCompile("(?s)\n(Before|After):\n\n```go\n(.*?)```\n")
	files := map[string]string{"go.mod": "module example.com/m\n\ngo 1.26\n"}
	for _, section := range strings.Split(strings.ReplaceAll(string(page), "\r\n", "\n"), "\n## ")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		for _, block := range codeBlock.FindAllStringSubmatch(section, -1) {
			source := "package p\n\n" + block[2]
			if tidy, err := format.Source([]byte(source)); err != nil || string(tidy) != source || !strings.Contains(source, "//gcgate:"+name) {
				t.Errorf("%s, %s: the example must be formatted Go that asserts the check (error %v)", name, block[1], err)
			}
			files[path.Join(block[1], name, "p.go")] = source
		}
	}
	m := newScratchModule(t, "", files)

	violated := map[string]bool{}
	for _, f := range m.check("./Before/...").Findings {
		if violated[f.Check] = true; f.Status != finding.Violated || path.Base(f.Package) != f.Check {
			t.Errorf("%s fails for another reason: %s", f.Package, f.Message)
		}
	}
	for _, c := range checks.All() {
		if !violated[c.Name] {
			t.Errorf("no example violates %s", c.Name)
		}
	}
	if after := m.check("./After/..."); len(after.Findings) > 0 || after.Summary.Held != len(checks.All()) {
		t.Errorf("the fixed examples give %+v", after)
	}
}
