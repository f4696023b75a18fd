package bazel

import (
	"archive/zip"
	"bytes"
	"context"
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
// packages and their commands.
const stdPackages = "packages.json"

// A stdContext is what only the SDK's go command knows.
type stdContext struct{ ToolTags, ReleaseTags, Paths []string }

// A listed is what go list says of a package.
type listed struct {
	ImportPath                                                                string
	GoFiles, CgoFiles, IgnoredGoFiles, SFiles, HFiles, Imports, EmbedPatterns []string
}

// ListStd writes the zip file and the stdContext of the standard library that
// rules_go builds. It compiles nothing.
func ListStd(ctx context.Context, build []string, zipFile, contextFile string) error {
	commands, err := parseCommands(build)
	if err != nil {
		return err
	}
	std := commands[0]
	if err := std.Argv.require("stdlib", "-sdk", "-installsuffix", "-out"); err != nil {
		return err
	}
	answer, err := std.askGo(ctx, []string{"env", "GOVERSION"},
		[]string{"list", "-e", `-f={{join context.ToolTags " "}}{{"\n"}}{{join context.ReleaseTags " "}}`, "unsafe"},
		[]string{"list", "-e", "-json", "-tags=" + strings.Join(std.Argv.tags(), ","), "std"})
	if err != nil {
		return err
	}
	// The output is the version, the tool tags and the release tags, a line each, and then the packages.
	lines := strings.SplitN(answer, "\n", 4)
	settings := stdContext{ToolTags: strings.Fields(lines[1]), ReleaseTags: strings.Fields(lines[2])}
	var packages []*compile
	commands = nil
	names := tables.Sources[:]
	all, err := host.DecodeAll[*listed]([]byte(lines[3]))
	if err != nil {
		return err
	}
	for _, l := range all {
		if l.ImportPath != "unsafe" && len(l.GoFiles)+len(l.CgoFiles) > 0 {
			c, cmd := l.describe(std)
			packages = append(packages, c)
			commands = append(commands, cmd)
			settings.Paths = append(settings.Paths, c.Path)
			names = append(names, l.in("", l.GoFiles, l.CgoFiles, l.IgnoredGoFiles, l.SFiles, l.HFiles)...)
		}
	}
	files := map[string][]byte{"VERSION": []byte(lines[0])}
	for _, name := range names {
		// An SDK need not have the source of its tools. Only a release without a table reads it.
		files[name], err = os.ReadFile(path.Join(std.Argv.value("-sdk"), name))
		if err != nil && !slices.Contains(tables.Sources[:], name) {
			return err
		}
	}
	files[stdPackages], err = host.JSONLines(packages, commands)
	return errors.Join(err, writeZip(zipFile, files), host.WriteJSON(contextFile, settings))
}

// askGo runs go commands, and returns all that they print.
func (c command) askGo(ctx context.Context, calls ...[]string) (string, error) {
	sdk, err := filepath.Abs(c.Argv.value("-sdk"))
	if err != nil {
		return "", err
	}
	cache, err := host.TempDir("")
	if err != nil {
		return "", err
	}
	defer host.RemoveTemp(cache)
	var stdout, stderr bytes.Buffer
	for _, args := range calls {
		cmd := exec.CommandContext(ctx, filepath.Join(sdk, "bin", "go"), args...)
		cmd.Env = append(slices.Clone(c.Env), "GOROOT="+sdk, "GOCACHE="+cache, "GO111MODULE=off", "GODEBUG=goindex=0")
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

// describe returns the package, and the command by which the builder would compile
// it alone, less its -src flags. The command is empty for one with C or embedded files.
func (l *listed) describe(std command) (*compile, command) {
	args, sdk := std.Argv, std.Argv.value("-sdk")
	c := &compile{LeftOut: l.in(sdk, l.IgnoredGoFiles), Goroot: args.stdDir("-out")}
	c.Package = host.Package{
		Package:  policy.Package{Path: l.ImportPath, LinkPath: l.ImportPath, Dir: path.Join(sdk, "src", l.ImportPath), Std: true},
		Files:    l.in(sdk, l.GoFiles, l.CgoFiles),
		Unjudged: args.unjudged(),
	}
	archive := func(importPath string) string { return path.Join(c.Goroot, importPath) + ".a" }
	c.Archive, c.Export = archive(c.Path), archive(c.Path)
	gcflags := "-std " + args.value("-gcflags")
	for _, flag := range []string{"-shared", "-dynlink"} {
		if slices.Contains(args, flag) {
			gcflags += " " + flag
		}
	}
	argv := builderArgs{
		args[0], "compilepkg", "-sdk", sdk, "-goroot", args.value("-out"), "-installsuffix", args.value("-installsuffix"),
		"-tags", strings.Join(args.tags(), ","), "-importpath", c.Path, "-p", c.Path, "-gcflags", gcflags, "-pgoprofile", args.value("-pgoprofile"),
	}
	for _, importPath := range l.Imports {
		if importPath != "unsafe" && importPath != "C" {
			c.Imports = append(c.Imports, archive(importPath))
		}
		argv = append(argv, "-arc", strings.TrimPrefix(importPath, "vendor/")+"="+importPath+"="+archive(importPath))
	}
	if len(l.CgoFiles)+len(l.EmbedPatterns) > 0 {
		return c, command{}
	}
	return c, command{std.Env, argv}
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
	sources, folder := c.summary.from, c.stdName(c.Dir)
	entries, err := fs.ReadDir(sources, folder)
	if err := errors.Join(err, os.MkdirAll(filepath.Join(dir, folder), 0o777)); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if name := path.Join(folder, e.Name()); !e.IsDir() {
			src, err := fs.ReadFile(sources, name)
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), src, 0o666)); err != nil {
				return nil, err
			}
			flags = append(flags, "-src", filepath.Join(dir, name))
		}
	}
	// Every import has an -arc flag, so the list of standard packages is empty.
	return append(flags, "-package_list", os.DevNull, "-gcflags", "-trimpath="+dir+"=>$GOROOT"), nil
}
