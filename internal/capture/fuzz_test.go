package capture_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/capture"
	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gcout"
)

// FuzzFacts splices text into a real compile's output, and checks the indexes
// that the evaluator follows without looking.
func FuzzFacts(f *testing.F) {
	compiled := compiletest.Compile(f, "amd64", compiletest.Sample)
	members, err := archive.Parse(compiled.Archive)
	if err != nil {
		f.Fatal(err)
	}
	output := string(compiled.Output)
	for at := 0; at < len(output); at += len(output) / 40 {
		f.Add(uint16(at), uint8(at), "9")
	}
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, text string) {
		start := int(at) % len(output)
		parsed, err := gcout.Parse(strings.NewReader(output[:start]+text+output[min(start+int(cut), len(output)):]), "amd64")
		if err != nil {
			t.Fatal(err)
		}
		sources, err := capture.ReadSources(capture.Files{Paths: []string{compiled.File}, Cwd: filepath.Dir(compiled.File)})
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := capture.Facts(capture.Compile{
			ImportPath: compiletest.LinkPath, LinkPath: compiletest.LinkPath, Depth: facts.DepthFull,
			Sources: sources, Output: parsed, Object: members[archive.Object],
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, fn := range append(pkg.Funcs, pkg.Generated...) {
			for code := range fn.Code() {
				for _, c := range code.Calls {
					if len(code.Steps) > 0 && (c.Step < 0 || c.Step >= len(code.Steps)) {
						t.Errorf("%s has a call at step %d of %d", code.Symbol, c.Step, len(code.Steps))
					}
				}
				for i, step := range code.Steps {
					if step.Target < 0 {
						t.Errorf("step %d of %s goes to %d", i, code.Symbol, step.Target)
					}
				}
			}
		}
	})
}
