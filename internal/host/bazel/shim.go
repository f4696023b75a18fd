package bazel

import (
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

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/toolexec"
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
	c, err := toolexec.NewCompile(ctx, argv[:1], argv[1:], stdout)
	if err != nil {
		return err
	}
	if len(c.Files.Paths) == 0 { // The go command asks for the version.
		return c.Run(ctx)
	}
	pkg, err := c.Capture(ctx, facts.DepthFull)
	if err != nil {
		return err
	}
	r := &record{Path: c.LinkPath(), LinkPath: c.LinkPath(), Unjudged: pkg.Unjudged, load: func() (*facts.Package, error) { return pkg, nil }}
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
