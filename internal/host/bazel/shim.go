package bazel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/program"
)

// The compiler of the mirrored SDK is this script. It takes its paths from the
// environment, since the builder of the standard library copies it elsewhere.
const shimScript = `#!/bin/sh
exec "$GCGATE_SELF" bazel compile -o="$GCGATE_BUNDLES" -- "$GCGATE_COMPILER" "$@"
`

// A mirror is a temporary SDK: links to a real one, but for the compiler.
type mirror struct{ dir, compiler string }

func newMirror(sdk string) (*mirror, error) {
	sdk, err := filepath.Abs(sdk)
	if err != nil {
		return nil, err
	}
	way := []string{"pkg", "tool", runtime.GOOS + "_" + runtime.GOARCH, "compile"}
	m := &mirror{compiler: filepath.Join(sdk, filepath.Join(way...))}
	if _, err := os.Stat(m.compiler); err != nil {
		return nil, fmt.Errorf("the Go SDK has no compiler for %s, the platform that this gcgate was built for: %w", way[2], err)
	}
	if m.dir, err = os.MkdirTemp("", "gcgate-replay"); err != nil {
		return nil, err
	}
	if err := errors.Join(os.Mkdir(m.bundles(), 0o777), linkAround(sdk, m.sdk(), way)); err != nil {
		m.remove()
		return nil, err
	}
	return m, nil
}

func (m *mirror) sdk() string     { return filepath.Join(m.dir, "sdk") }
func (m *mirror) bundles() string { return filepath.Join(m.dir, "bundles") }
func (m *mirror) remove()         { _ = os.RemoveAll(m.dir) }

// linkAround fills to with links to what is in from, and puts the shim at the end of way.
func linkAround(from, to string, way []string) error {
	if len(way) == 0 {
		return os.WriteFile(to, []byte(shimScript), 0o777)
	}
	entries, err := os.ReadDir(from)
	if err = errors.Join(err, os.Mkdir(to, 0o777)); err != nil {
		return err
	}
	for _, e := range entries {
		if e.Name() != way[0] {
			if err := os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
				return err
			}
		}
	}
	return linkAround(filepath.Join(from, way[0]), filepath.Join(to, way[0]), way[1:])
}

// run runs the builder, and returns a record of each compile that it started.
func (m *mirror) run(ctx context.Context, argv []string) ([]*record, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "GCGATE_SELF="+self, "GCGATE_BUNDLES="+m.bundles(), "GCGATE_COMPILER="+m.compiler)
	// On success the original action has said all that there is to say.
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("replaying the compile: %w\n%s", err, out)
	}
	entries, err := os.ReadDir(m.bundles())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		names = append(names, filepath.Join(m.bundles(), e.Name()))
	}
	return readBundles(names)
}

// Compile stands in for the compiler: it runs argv, and leaves a bundle in dir.
func Compile(ctx context.Context, dir string, argv []string, stdout io.Writer) error {
	c, err := compiler.Parse(ctx, argv[:1], argv[1:], stdout)
	if err != nil {
		return err
	}
	if len(c.Files.Paths) == 0 { // The go command asks for the version.
		return c.Run(ctx)
	}
	r, pkg := &record{Path: c.LinkPath(), LinkPath: c.LinkPath(), Unjudged: c.Unjudged()}, new(body)
	r.load = func() (*body, error) { return pkg, nil }
	if r.Unjudged != "" {
		err = c.Run(ctx)
	} else {
		err = pkg.capture(ctx, c, r)
	}
	if err != nil {
		return err
	}
	if r.Imports, _, err = c.Imports(); err != nil {
		return err
	}
	r.Imports = slices.DeleteFunc(r.Imports, func(path string) bool { return path == "unsafe" })
	slices.Sort(r.Imports)
	for _, name := range c.Files.Paths {
		r.Files = append(r.Files, filepath.Base(name))
	}
	return writeBundle(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(r.LinkPath)))), []*record{r})
}

func (b *body) capture(ctx context.Context, c *compiler.Call, r *record) error {
	evidence, err := c.Capture(ctx, program.FactsNeed)
	if err != nil {
		return err
	}
	compiled, err := object.Open(cmp.Or(c.Value("linkobj"), c.Archive()))
	if err != nil {
		return err
	}
	defer compiled.Close()
	r.Target, b.Evidence = compiled.Header(), evidence.Encode()
	files, err := c.Files.Written()
	for _, f := range files {
		text, readErr := os.ReadFile(f.Read)
		b.Files, err = append(b.Files, sourceFile{f.Name, []string{f.Name}, text}), errors.Join(err, readErr)
	}
	// The assembler has listed what each function defines and names.
	symabis, _ := os.ReadFile(c.Value("symabis"))
	for line := range strings.Lines(string(symabis)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "def" {
			b.Assembly = append(b.Assembly, &code.Func{Header: code.Header{Symbol: words[1], Assembly: true}})
		} else if len(words) == 3 && b.Assembly != nil {
			fn := b.Assembly[len(b.Assembly)-1]
			fn.Refs = append(fn.Refs, code.Ref{Symbol: words[1]})
		}
	}
	return err
}
