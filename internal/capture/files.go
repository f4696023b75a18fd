package capture

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/source"
)

// Files are the Go files of a compile, and the settings that decide what the
// compiler calls them.
type Files struct {
	Paths []string
	// Cwd is the compiler's working directory.
	Cwd string
	// Trimpath is the compiler's -trimpath: "OLD=>NEW" rewrites, joined by ";".
	Trimpath string
	// GOROOT is what the object file abbreviates as "$GOROOT".
	GOROOT string
}

// compilerName follows cmd/internal/objabi.AbsFile.
func (f Files) compilerName(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.Cwd, name)
	}
	name = filepath.ToSlash(name)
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

// Dir returns the package's folder as the compiler names it, and as it is on
// disk. Both are empty if every file is generated.
func (f Files) Dir() (named, real string, err error) {
	for _, name := range f.Paths {
		if isGenerated(f.compilerName(name)) {
			continue
		}
		if name, err = original(name); err != nil {
			return "", "", err
		}
		named = path.Dir(f.compilerName(name))
		for rewrite := range strings.SplitSeq(f.Trimpath, ";") {
			if from, to := splitRewrite(rewrite); filepath.ToSlash(to) == named {
				return named, from, nil
			}
		}
		if real = filepath.FromSlash(named); !filepath.IsAbs(real) {
			real = filepath.Join(f.Cwd, real)
		}
		return named, real, nil
	}
	return "", "", nil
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

// MentionsDirective reports whether a file may hold a directive.
func (f Files) MentionsDirective() (bool, error) {
	for _, name := range f.Paths {
		src, err := os.ReadFile(name)
		if err != nil || source.MentionsDirective(src) {
			return err == nil, err
		}
	}
	return false, nil
}

// Sources is what the files of a package say.
type Sources struct {
	files      Files
	dir        string
	decls      []*facts.Decl
	directives []facts.Directive
	// own maps the compiler's names for the files to their names in facts.
	own map[string]string
}

// ReadSources parses the files.
func ReadSources(files Files) (*Sources, error) {
	dir, _, err := files.Dir()
	if err != nil {
		return nil, err
	}
	s := &Sources{files: files, dir: dir, own: map[string]string{}}
	var parsed []*source.File
	for _, name := range files.Paths {
		full := files.compilerName(name)
		s.own[full] = s.relative(full)
		if isGenerated(full) {
			continue
		}
		src, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, err := source.Parse(path.Base(full), src, s.renamer(name, full))
		if err != nil {
			return nil, err
		}
		for _, d := range file.Directives {
			d.Decl += len(s.decls)
			s.directives = append(s.directives, d)
		}
		s.decls, parsed = append(s.decls, file.Decls...), append(parsed, file)
	}
	source.ResolveAliases(parsed)
	return s, nil
}

// renamer names a file and the files in its //line comments. Go 1.26 takes a
// relative name in such a comment as it stands, and 1.27 from the file's folder.
func (s *Sources) renamer(actual, full string) func(string) string {
	return func(name string) string {
		key := filepath.ToSlash(name)
		switch {
		case key == path.Base(full):
			s.own[key] = s.own[full]
		case filepath.IsAbs(name):
			key = s.files.compilerName(name)
			s.own[key] = s.relative(key)
		case key == "":
			key = "??"
			s.own[key] = key
		default:
			s.own[key] = key
			s.own[s.files.compilerName(filepath.Join(filepath.Dir(actual), name))] = key
		}
		return s.own[key]
	}
}

func (s *Sources) relative(full string) string {
	rel, err := filepath.Rel(filepath.FromSlash(s.dir), filepath.FromSlash(full))
	if err != nil || !strings.Contains(full, "/") && s.dir != "." {
		return path.Base(full)
	}
	return filepath.ToSlash(rel)
}

// canonical spells a file name from the compiler's output or object one way.
func (s *Sources) canonical(name string) string {
	if rest, ok := strings.CutPrefix(name, "$GOROOT"); ok {
		name = s.files.GOROOT + rest
	}
	return path.Clean(filepath.ToSlash(name))
}
