package compiler

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
)

// Costs returns what the statements of some of c's own functions cost. It
// compiles only as far as the inliner, and leaves the archive as it is.
func (c *Call) Costs(ctx context.Context, funcs []cost.Func) ([]*cost.Breakdown, error) {
	written, err := c.Files.Written()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, f := range written {
		if files[f.Path], err = os.ReadFile(f.Read); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp(filepath.Dir(c.Archive()), "gcgate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return cost.Measure(files, funcs, func(replaced map[string][]byte) ([]output.Message, error) {
		// It counts as having run, so that no failure makes it write the archive.
		trial := *c
		trial.Files.Paths = slices.Clone(c.Files.Paths)
		trial.printed = new(bytes.Buffer)
		for _, f := range written {
			if text, ok := replaced[f.Path]; ok {
				name := filepath.Join(dir, filepath.Base(f.Path))
				trial.Files.Paths[slices.IndexFunc(c.Files.Paths, func(arg string) bool { return c.Files.abs(arg) == f.Read })] = name
				if err := os.WriteFile(name, text, 0o666); err != nil {
					return nil, err
				}
			}
		}
		evidence, err := trial.Ask(ctx, output.Verdicts)
		if err != nil {
			return nil, err
		}
		return evidence.Messages, nil
	})
}
