package toolexec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/capture"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gcout"
)

// A Compile is one call of the compiler.
type Compile struct {
	// ID is the import path, with the suffix of a variant. It defaults to -p.
	ID    string
	Files capture.Files
	// Stdout receives what the compiler would print without gcgate.
	Stdout io.Writer

	// command is the compiler, after any wrappers that are chained in front of it.
	command  []string
	flags    []compilerFlag
	response responseFormat
	// importsCoverage says that counters may be inlined into the package.
	importsCoverage bool
}

// NewCompile parses the arguments of the compiler command.
func NewCompile(ctx context.Context, command, args []string, stdout io.Writer) (*Compile, error) {
	c := &Compile{command: command, Stdout: stdout}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") }) {
		var line strings.Builder
		err := run(ctx, []string{command[len(command)-1], "-V"}, &line, &line)
		if err == nil {
			c.response = responseFormatOf(line.String())
			args, err = c.response.expand(args, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	cwd, err := os.Getwd()
	c.flags, c.Files.Paths = splitArgs(args)
	c.Files.Cwd, c.Files.Trimpath, c.Files.GOROOT = cwd, c.value("trimpath"), os.Getenv("GOROOT")
	c.ID = cmp.Or(os.Getenv("TOOLEXEC_IMPORTPATH"), c.LinkPath())
	return c, err
}

// LinkPath returns the package path in the symbols.
func (c *Compile) LinkPath() string { return c.value("p") }

func (c *Compile) importPath() string {
	path, _, _ := strings.Cut(c.ID, " [")
	return path
}

// Archive returns the compiler's output file.
func (c *Compile) Archive() string { return c.value("o") }

func (c *Compile) objectArchive() string { return cmp.Or(c.value("linkobj"), c.Archive()) }

// exec runs the compiler, through a response file if it was given one.
func (c *Compile) exec(ctx context.Context, args []string, output io.Writer) error {
	if c.response != noResponseFile {
		name := c.Archive() + ".gcgate-args"
		defer os.Remove(name)
		if err := os.WriteFile(name, c.response.encode(args), 0o666); err != nil {
			return err
		}
		args = []string{"@" + name}
	}
	return run(ctx, slices.Concat(c.command, args), output, output)
}

func keepAll(compilerFlag) bool { return true }

// Run compiles as the go command asked.
func (c *Compile) Run(ctx context.Context) error { return c.exec(ctx, c.args(keepAll), c.Stdout) }

// Capture compiles, and returns the facts.
func (c *Compile) Capture(ctx context.Context, depth facts.Depth) (*facts.Package, error) {
	if flag := c.Unjudged(); flag != "" {
		if err := c.Run(ctx); err != nil {
			return nil, err
		}
		return c.withObject(func(object []byte) (*facts.Package, error) {
			pkg, err := capture.Describe(c.importPath(), c.LinkPath(), object)
			pkg.Unjudged = flag
			return pkg, err
		})
	}
	// Output that the user asked for comes from a run of its own, so that it is
	// exactly theirs. Both runs make the same code.
	var theirs bytes.Buffer
	asked, mixed := c.mayPrint()
	if asked {
		if err := c.exec(ctx, c.args(keepAll), io.MultiWriter(c.Stdout, &theirs)); err != nil {
			return nil, err
		}
	}
	evidence, err := c.diagnose(ctx, depth)
	if failure, ok := errors.AsType[*ExitError](err); ok && failure.Signal == "" {
		// Errors are mixed into the diagnostics, so have them printed again.
		if !asked {
			if err := c.Run(ctx); err != nil {
				return nil, err
			}
		}
		return nil, fmt.Errorf("the compiler failed only when asked for diagnostics, perhaps for lack of memory: %s", failure.Error())
	} else if err != nil {
		return nil, err
	}
	if mixed {
		evidence.Output.Messages = slices.DeleteFunc(evidence.Output.Messages, func(m gcout.Message) bool {
			return m.Kind == gcout.Unknown && bytes.Contains(theirs.Bytes(), []byte(m.Text))
		})
	}
	return c.withObject(func(object []byte) (*facts.Package, error) {
		evidence.Object = object
		return capture.Facts(evidence)
	})
}

func (c *Compile) withObject(read func(object []byte) (*facts.Package, error)) (*facts.Package, error) {
	file, err := archive.Open(c.objectArchive())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file.Member(archive.Object))
}

// diagnose runs the compiler with our flags, and parses its output as it comes.
func (c *Compile) diagnose(ctx context.Context, depth facts.Depth) (capture.Compile, error) {
	evidence := capture.Compile{ImportPath: c.importPath(), LinkPath: c.LinkPath(), Depth: depth, Profiled: c.value("pgoprofile") != ""}
	extra := []string{"-d=pctab=pctoinline"}
	if depth >= facts.DepthFull {
		extra = append(extra, "-m=2", "-d=ssa/check_bce/debug=1")
	}
	r, w, err := os.Pipe()
	if err != nil {
		return evidence, err
	}
	var readers errgroup.Group
	readers.Go(func() (err error) {
		defer r.Close()
		evidence.Output, err = gcout.Parse(batchReader{r}, cmp.Or(os.Getenv("GOARCH"), runtime.GOARCH))
		return err
	})
	readers.Go(func() (err error) {
		if name := c.value("symabis"); name != "" {
			if evidence.Symabis, err = os.ReadFile(name); err != nil {
				return err
			}
		}
		evidence.Sources, err = capture.ReadSources(c.Files)
		return err
	})
	err = c.exec(ctx, c.args(func(f compilerFlag) bool { return !onlyPrints(f.name) }, extra...), w)
	closeErr := w.Close()
	readErr := readers.Wait()
	return evidence, cmp.Or(err, readErr, closeErr)
}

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

// workDir returns the go command's temporary folder, or "" under another driver.
func (c *Compile) workDir() string {
	if dir := filepath.Dir(filepath.Dir(c.Archive())); strings.HasPrefix(filepath.Base(dir), "go-build") {
		return dir
	}
	return ""
}
