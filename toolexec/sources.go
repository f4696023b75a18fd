package toolexec

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/source"
)

// This file finds the source from which an import's archive was made.
//
// The archive may come from an earlier build. Under -trimpath that can have been in
// another checkout, or have had a dependency in another place: the go command uses one
// archive for a package in vendor, in the module cache and in the folder of a replace.
// So the folder in a manifest is only where to look first, and checksums decide.

// importedFile returns a file of an import. It can be read only if it is what the import's compile read.
// A file that has no checksum in the manifest must not have changed since this build started.
func (c *buildConfig) importedFile(ctx context.Context, e *manifestEntry, base string) *source.File {
	name := filepath.Join(e.Dir, base)
	return source.NewFile(name, func() ([]byte, error) {
		if src, ok := e.Overlaid[base]; ok {
			return src, nil
		}
		sum, hasSum := e.Checksums[base]
		if !hasSum {
			return c.watch.ReadFile(name)
		}
		if src, ok := readIfSame(name, sum); ok {
			return src, nil
		}
		if e.Main {
			return nil, host.ChangedError(name)
		}
		dirs, err := c.catalog(ctx).DirsOf(e.Path)
		if err != nil {
			return nil, err
		}
		for _, dir := range dirs[e.Path] {
			if src, ok := readIfSame(filepath.Join(dir, base), sum); ok {
				return src, nil
			}
		}
		return nil, fmt.Errorf("%w; if %s has moved and the build uses -modfile, put that flag in GOFLAGS", host.ChangedError(name), e.Path)
	})
}

func readIfSame(name string, sum uint32) (src []byte, ok bool) {
	src, err := os.ReadFile(name)
	return src, err == nil && crc32.ChecksumIEEE(src) == sum
}

// followMoves corrects the folder of each dependency that is no longer where it was
// compiled, so that findings name files that exist.
func (c *buildConfig) followMoves(ctx context.Context, entries map[string]*manifestEntry) error {
	isIn := func(dir string, e *manifestEntry) bool {
		_, err := os.Stat(filepath.Join(dir, e.Files[0]))
		return err == nil || e.Overlaid[e.Files[0]] != nil
	}
	var moved []string
	for path, e := range entries {
		if !e.Main && !e.Std && !isIn(e.Dir, e) {
			moved = append(moved, path)
		}
	}
	if moved == nil {
		return nil
	}
	dirs, err := c.catalog(ctx).DirsOf(moved...)
	for _, path := range moved {
		for _, dir := range dirs[path] {
			if isIn(dir, entries[path]) {
				entries[path].Dir = dir
				break
			}
		}
	}
	return err
}

// dirVariables name the folders in which the go command keeps packages.
var dirVariables = []string{"GOMODCACHE", "GOROOT"}

// portableDir names a folder in a way that holds in another checkout or on another
// machine, such as "$GOROOT/src/fmt", or "./codec" for one below root.
func portableDir(dir, root string) string {
	for _, name := range dirVariables {
		if rel, ok := host.Within(os.Getenv(name), dir); ok {
			return "$" + name + "/" + filepath.ToSlash(rel)
		}
	}
	if rel, err := filepath.Rel(root, dir); err == nil {
		return "./" + filepath.ToSlash(rel)
	}
	return dir
}

// localDir is the reverse of portableDir.
func localDir(dir, root string) string {
	for _, name := range dirVariables {
		if rel, ok := strings.CutPrefix(dir, "$"+name+"/"); ok {
			return filepath.Join(os.Getenv(name), rel)
		}
	}
	return host.Abs(root, dir)
}
