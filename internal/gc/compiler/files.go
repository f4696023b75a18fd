package compiler

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Files are the Go files of a compile, and the settings that decide what the
// compiler calls them.
type Files struct {
	Paths []string
	// Cwd is the compiler's working directory.
	Cwd string
	// Trimpath is the compiler's -trimpath: "OLD=>NEW" rewrites, joined by ";".
	Trimpath string
}

// compilerName follows cmd/internal/objabi.AbsFile.
func (f Files) compilerName(name string) string {
	name = filepath.ToSlash(f.abs(name))
	for rewrite := range strings.SplitSeq(filepath.ToSlash(f.Trimpath), ";") {
		from, to := splitRewrite(rewrite)
		// The compiler ignores case here, on every system.
		if n := len(from); n > 0 && len(name) >= n && strings.EqualFold(name[:n], from) && (len(name) == n || name[n] == '/') {
			if to == "" {
				return strings.TrimPrefix(name[n:], "/")
			}
			return to + name[n:]
		}
	}
	return name
}

func splitRewrite(rewrite string) (from, to string) {
	if i := strings.LastIndex(rewrite, "=>"); i >= 0 {
		return rewrite[:i], rewrite[i+len("=>"):]
	}
	return rewrite, ""
}

// isGenerated recognises what cgo, cover and go test add: the go command never
// compiles a user's file whose name starts with an underscore. It takes the
// compiler's name, which has no folder for a file in the go command's own.
func isGenerated(name string) bool {
	return strings.HasPrefix(path.Base(name), "_") || name == "covervars.go"
}

// A File is a file that somebody wrote.
type File struct {
	// Path is where its author keeps it, and Read what the compiler reads in its place.
	Path, Read string
	// Name is what the compiler calls it.
	Name string
	// Translated marks a file that cgo or cover has rewritten.
	Translated bool
}

// Written returns the files that are not generated. They are all in one folder.
func (f Files) Written() (files []File, err error) {
	for _, name := range f.Paths {
		if isGenerated(f.compilerName(name)) {
			continue
		}
		written, err := original(name)
		if err != nil {
			return nil, err
		}
		named := f.compilerName(written)
		files = append(files, File{filepath.Join(f.onDisk(path.Dir(named)), path.Base(named)), f.abs(name), named, written != name})
	}
	return files, nil
}

// onDisk returns the folder that the compiler knows by the name dir.
func (f Files) onDisk(dir string) string {
	for rewrite := range strings.SplitSeq(f.Trimpath, ";") {
		if from, to := splitRewrite(rewrite); to != "" && path.Clean(filepath.ToSlash(to)) == dir {
			return from
		}
	}
	return f.abs(filepath.FromSlash(dir))
}

func (f Files) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Cwd, name)
}

// original returns the file that cgo or cover translated into name, or else name.
// Each starts its output with a //line comment, and cgo can follow cover.
func original(name string) (string, error) {
	if !strings.HasSuffix(name, ".cgo1.go") && !strings.HasSuffix(name, ".cover.go") {
		return name, nil
	}
	src, err := os.ReadFile(name)
	for line := range strings.Lines(string(src)) {
		comment, isLine := strings.CutPrefix(strings.TrimSpace(line), "//line ")
		if file, isStart := strings.CutSuffix(comment, ":1:1"); isLine && isStart && !strings.HasSuffix(file, ".cover.go") {
			return file, nil
		}
	}
	return name, err
}
