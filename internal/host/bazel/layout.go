package bazel

import (
	"os"
	"path"
	"slices"
	"strings"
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

// relocate gives the files their places in the workspace. The compiler may have read a temporary copy.
func (l layout) relocate(files []sourceFile) (err error) {
	for i := range files {
		f := &files[i]
		at := slices.Index(l.sources, f.Names[0])
		if at < 0 {
			at = slices.IndexFunc(l.sources, func(name string) bool { return path.Base(name) == path.Base(f.Path) })
		}
		if f.Path = path.Join(l.dir, path.Base(f.Path)); at < 0 {
			continue
		}
		if f.Names = append(f.Names, l.sources[at]); !isGenerated(l.sources[at]) {
			f.Path = l.sources[at]
		}
		if f.Text, err = os.ReadFile(l.sources[at]); err != nil {
			return err
		}
	}
	return nil
}
