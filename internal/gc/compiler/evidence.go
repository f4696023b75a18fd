package compiler

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
)

// Capture compiles as the build tool asked, and returns the evidence too.
func (c *Call) Capture(ctx context.Context, need output.Need) (*output.Evidence, error) {
	// Output that the user asked for comes from a run of its own, so that it is
	// exactly theirs. And a compile that stops at the inliner leaves no archive.
	if asked, _ := c.mayPrint(); asked || need == output.Verdicts {
		if err := c.Run(ctx); err != nil {
			return nil, err
		}
		return c.Ask(ctx, need)
	}
	return c.diagnose(ctx, need, c.list)
}

// Ask compiles for the evidence alone, and leaves the archive as it is.
func (c *Call) Ask(ctx context.Context, need output.Need) (*output.Evidence, error) {
	if _, mixed := c.mayPrint(); mixed && c.printed == nil {
		if err := c.Run(ctx); err != nil {
			return nil, err
		}
	}
	spare := c.Archive() + ".gcgate-spare"
	defer os.Remove(spare)
	flags := slices.DeleteFunc(slices.Clone(c.list), func(f compilerFlag) bool { return f.name == "o" || f.name == "linkobj" })
	return c.diagnose(ctx, need, slices.Insert(flags, 0, compilerFlag{"o", spare, []string{"-o", spare}}))
}

// diagnose runs the compiler with our flags, and parses its output as it comes.
func (c *Call) diagnose(ctx context.Context, need output.Need, flags []compilerFlag) (*output.Evidence, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var raw *output.Raw
	var reader errgroup.Group
	reader.Go(func() (err error) {
		defer r.Close()
		raw, err = output.Parse(batchReader{r}, TargetArch(), need)
		if err == nil && raw.Stopped {
			stop()
		}
		return err
	})
	ours := *c
	ours.list = slices.DeleteFunc(slices.Clone(flags), func(f compilerFlag) bool { return onlyPrints(f.name) })
	ran := c.exec(running, ours.args(output.Flags(need)...), w)
	if err := errors.Join(w.Close(), reader.Wait()); err != nil {
		return nil, err
	}
	if ran != nil && !raw.Stopped {
		return nil, c.explainFailure(ctx, ran)
	}
	if c.printed != nil {
		raw.Messages = slices.DeleteFunc(raw.Messages, func(m output.Message) bool {
			return m.Kind == output.Unknown && bytes.Contains(c.printed.Bytes(), []byte(m.Text))
		})
	}
	if need&output.Listing == 0 {
		return raw.Complete(nil), nil
	}
	compiled, err := object.Open(ours.Object())
	if err != nil {
		return nil, err
	}
	defer compiled.Close()
	return raw.Complete(compiled), nil
}

// explainFailure has the compiler print its errors again, apart from the diagnostics.
func (c *Call) explainFailure(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*ExitError](err); !ok || failure.Signal != "" {
		return err
	}
	if c.printed == nil {
		if err := c.Run(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("the compiler failed only when asked for diagnostics, perhaps for lack of memory: %s", err.Error())
}

// TargetArch returns the GOARCH that a compiler started from here compiles for.
func TargetArch() string { return cmp.Or(os.Getenv("GOARCH"), runtime.GOARCH) }

// A batchReader lets a pipe fill. The compiler writes its listing a line at a
// time, and waking a reader for each costs it more than the write.
type batchReader struct{ io.Reader }

func (b batchReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err == nil && n < 16<<10 {
		time.Sleep(time.Millisecond)
	}
	return n, err
}
