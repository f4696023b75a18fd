package bazel

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/tables"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/policy"
)

// The standard library's source is thousands of files, and a sandbox would link
// each for each action. So it travels as one zip file, in which this member has the
// packages.
const stdPackages = "packages.json"

// A stdContext is what only the SDK's go command knows.
type stdContext struct {
	GOOS, GOARCH                 string
	ToolTags, ReleaseTags, Paths []string
}

// listedFields keeps go list from working out which packages are stale, which takes a build cache.
const listedFields = "-json=ImportPath,GoFiles,CgoFiles,IgnoredGoFiles,SFiles,HFiles,Imports,EmbedPatterns"

// A listed is what go list says of a package.
type listed struct {
	ImportPath                                                                string
	GoFiles, CgoFiles, IgnoredGoFiles, SFiles, HFiles, Imports, EmbedPatterns []string
}

// ListStd writes the zip file and the stdContext of the standard library that
// rules_go builds. It compiles nothing.
func ListStd(ctx context.Context, root string, build []string, zipFile, contextFile string) error {
	commands, err := parseCommands(build)
	if err != nil {
		return err
	}
	std := commands[0]
	if err := std.require("-sdk", "-installsuffix", "-out"); err != nil {
		return err
	}
	answer, err := std.askGo(ctx, root, []string{"env", "GOVERSION"},
		[]string{"list", "-e", `-f={{context.GOOS}}{{"\n"}}{{context.GOARCH}}{{"\n"}}{{join context.ToolTags " "}}{{"\n"}}{{join context.ReleaseTags " "}}`, "unsafe"},
		[]string{"list", "-e", listedFields, "-tags=" + strings.Join(std.tags(), ","), "std"})
	if err != nil {
		return err
	}
	// The output is the version and the four settings, a line each, and then the packages.
	lines := strings.SplitN(answer, "\n", 6)
	settings := stdContext{GOOS: lines[1], GOARCH: lines[2], ToolTags: strings.Fields(lines[3]), ReleaseTags: strings.Fields(lines[4])}
	var packages []*compile
	names := tables.Sources[:]
	all, err := host.DecodeAll[*listed]([]byte(lines[5]))
	if err != nil {
		return err
	}
	for _, l := range all {
		if l.ImportPath != "unsafe" && len(l.GoFiles)+len(l.CgoFiles) > 0 {
			packages = append(packages, l.describe(std))
			settings.Paths = append(settings.Paths, l.ImportPath)
			names = append(names, l.in("", l.GoFiles, l.CgoFiles, l.IgnoredGoFiles, l.SFiles, l.HFiles)...)
		}
	}
	files := map[string][]byte{"VERSION": []byte(lines[0])}
	for _, name := range names {
		// An SDK need not have the source of its tools. Only a release without a table reads it.
		files[name], err = os.ReadFile(path.Join(std.value("-sdk"), name))
		if err != nil && !slices.Contains(tables.Sources[:], name) {
			return err
		}
	}
	files[stdPackages], err = json.Marshal(packages)
	return errors.Join(err, writeZip(zipFile, files), host.WriteJSON(contextFile, settings))
}

// askGo runs go commands, and returns all that they print.
func (c *command) askGo(ctx context.Context, root string, calls ...[]string) (string, error) {
	sdk := host.Abs(root, c.value("-sdk"))
	var stdout, stderr bytes.Buffer
	for _, args := range calls {
		cmd := exec.CommandContext(ctx, filepath.Join(sdk, "bin", "go"), args...)
		cmd.Env = append(slices.Clone(c.Env), "GOROOT="+sdk, "GOCACHE=off", "GO111MODULE=off", "GODEBUG=goindex=0")
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Run(); err != nil {
			return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
		}
	}
	return stdout.String(), nil
}

// in returns the paths of the package's files, given that of GOROOT.
func (l *listed) in(goroot string, lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		names[i] = path.Join(goroot, "src", l.ImportPath, name)
	}
	return names
}

// describe returns the package. Its command is that by which the builder would compile
// it alone, less the -src flags. There is none for a package with C or embedded files.
func (l *listed) describe(std *command) *compile {
	sdk := std.value("-sdk")
	c := &compile{LeftOut: l.in(sdk, l.IgnoredGoFiles), Goroot: std.stdDir("-out")}
	c.Package = host.Package{
		Package:  policy.Package{Path: l.ImportPath, LinkPath: l.ImportPath, Dir: path.Join(sdk, "src", l.ImportPath), Std: true},
		Files:    l.in(sdk, l.GoFiles, l.CgoFiles),
		Unjudged: std.unjudged(),
	}
	archive := func(importPath string) string { return path.Join(c.Goroot, importPath) + ".a" }
	c.Archive, c.Export = archive(c.Path), archive(c.Path)
	gcflags := strings.Join(append(std.switches("-shared", "-dynlink"), "-std", std.value("-gcflags")), " ")
	argv := []string{
		std.Argv[0], "compilepkg", "-sdk", sdk, "-goroot", std.value("-out"), "-installsuffix", std.value("-installsuffix"),
		"-tags", strings.Join(std.tags(), ","), "-importpath", c.Path, "-p", c.Path, "-gcflags", gcflags, "-pgoprofile", std.value("-pgoprofile"),
	}
	for _, importPath := range l.Imports {
		if importPath != "unsafe" && importPath != "C" {
			c.Imports = append(c.Imports, archive(importPath))
		}
		argv = append(argv, "-arc", strings.TrimPrefix(importPath, "vendor/")+"="+importPath+"="+archive(importPath))
	}
	if len(l.CgoFiles)+len(l.EmbedPatterns) == 0 {
		c.Command = &command{std.Env, argv}
	}
	return c
}

// writeZip writes the files in a fixed order and without times, so that Bazel can
// cache the result. It does not compress them, since judges read from it often.
func writeZip(name string, files map[string][]byte) error {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = member.Write(files[name])
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(w.Close(), os.WriteFile(name, data.Bytes(), 0o666))
}

// stdName returns the name in the zip file of a file or folder of c.
func (c *compile) stdName(name string) string {
	return path.Join("src", c.Path, strings.TrimPrefix(name, c.Dir))
}

// unpack writes the files of a standard package below dir, and returns the flags that name them.
func (c *compile) unpack(dir string) (flags []string, err error) {
	folder := filepath.Join(dir, c.stdName(c.Dir))
	sources, err := fs.Sub(c.summary.stdFiles, c.stdName(c.Dir))
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(sources, "*.*")
	for _, name := range names {
		flags = append(flags, "-src", filepath.Join(folder, name))
	}
	// Every import has an -arc flag, so the list of standard packages is empty.
	return append(flags, "-package_list", os.DevNull, "-gcflags", "-trimpath="+dir+"=>$GOROOT"), errors.Join(err, os.CopyFS(folder, sources))
}
