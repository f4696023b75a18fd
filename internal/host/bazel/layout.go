package bazel

import (
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
)

// A layout says where a package's Go files are. Paths start at the execution
// root, where the main repository's sources lie as they do in the workspace.
type layout struct {
	sources []string
	// dir is the folder of the first source that is not generated, or else the Bazel package.
	dir       string
	generated bool
}

func newLayout(sources []string, packageDir string) layout {
	if i := slices.IndexFunc(sources, func(name string) bool { return !isGenerated(name) }); i >= 0 {
		return layout{sources, path.Dir(sources[i]), false}
	}
	return layout{sources, path.Clean("./" + packageDir), true}
}

func isGenerated(name string) bool { return strings.HasPrefix(name, "bazel-out/") }

// workspacePath drops "bazel-out/CONFIGURATION/bin" from the path of a generated file.
func workspacePath(name string) string {
	if parts := strings.SplitN(name, "/", 4); isGenerated(name) && len(parts) == 4 {
		return parts[3]
	}
	return name
}

// isMain reports whether a folder has the standing of the go command's main module.
func isMain(dir string) bool {
	parts := strings.Split(dir, "/")
	return parts[0] != "external" && parts[0] != ".." && !slices.Contains(parts[:len(parts)-1], "vendor")
}

// relocate makes the file names in pkg relative to l.dir. They start at the
// folder of the first file, which may be generated, or for cgo a temporary copy.
func (l layout) relocate(pkg *facts.Package) {
	names := map[string]string{}
	for _, name := range l.sources {
		shown := path.Base(name)
		if rel, err := filepath.Rel(l.dir, name); err == nil && !isGenerated(name) {
			shown = rel
		}
		// Under cgo the files are named from the execution root.
		names[name] = shown
		if rel, err := filepath.Rel(pkg.Dir, name); err == nil {
			names[rel] = shown
		}
	}
	pkg.Dir = l.dir
	renameFiles(pkg, func(name string) string {
		if shown, ok := names[name]; ok {
			return shown
		}
		if path.IsAbs(name) || strings.HasPrefix(name, "../") {
			return path.Base(name)
		}
		return name
	})
}

// renameFiles replaces every file name in pkg.
func renameFiles(pkg *facts.Package, rename func(string) string) {
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			walk(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			var file *string
			switch s := v.Addr().Interface().(type) {
			case *facts.Pos:
				file = &s.File
			case *facts.Lines:
				file = &s.File
			default:
				for i := range v.NumField() {
					walk(v.Field(i))
				}
			}
			if file != nil && *file != "" {
				*file = rename(*file)
			}
		default:
		}
	}
	walk(reflect.ValueOf(pkg))
}
