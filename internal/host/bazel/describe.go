package bazel

import (
	"cmp"
	"errors"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/source"
)

// A Target is one of Bazel's, as the action that describes it is told.
type Target struct {
	// Dir is the folder of its BUILD file. Std is the stdContext from ListStd or,
	// for the standard library itself, the zip file.
	Label, Dir, Std string
	Coverage        bool
}

// A targetPolicy is the part of the policy that only a target's own judge needs.
// If an edit of the policy leaves it as it was, Bazel does not judge the target again.
type targetPolicy struct {
	Gates []gatePart
	// Stale are the findings about names that the target's sources lack.
	Stale []finding.Finding
	// Err is what is wrong with the policy. The judge reports it, and Describe does
	// not, because a gcgate_test with a policy of its own needs the summary all the same.
	Err string
}

// Describe writes the summary of a target, and its part of the policy. With no compiles, it is
// the standard library.
func (t Target) Describe(compiles []string, files PolicyFiles, summaryFile, policyFile string) error {
	s := &summary{Label: t.Label}
	commands, err := parseCommands(compiles)
	if len(compiles) == 0 {
		s.Sources = t.Std
	} else if err == nil {
		s.Packages, err = t.packages(commands)
	}
	if err != nil {
		return err
	}
	b := new(targetPolicy)
	if err := files.extract(s, b); err != nil {
		b.Err = err.Error()
	}
	if s.Sources != "" {
		s.Packages = nil // They are in the zip file, which most judges never open.
	}
	return errors.Join(host.WriteJSON(summaryFile, s, commands), host.WriteJSON(policyFile, b))
}

// packages describes the package that each command compiles.
func (t Target) packages(commands []command) (packages []*compile, err error) {
	var std stdContext
	if err := readJSON(inputs, t.Std, &std); err != nil {
		return nil, err
	}
	isTest := slices.ContainsFunc(commands, func(cmd command) bool { return cmd.Argv.value("-testfilter") != "" })
	for _, cmd := range commands {
		args := cmd.Argv
		if err := args.require("compilepkg", "-sdk", "-goroot", "-installsuffix", "-importpath", "-p", "-lo", "-o"); err != nil {
			return nil, err
		}
		c := &compile{Archive: args.value("-lo"), Export: args.value("-o"), Goroot: args.stdDir("-goroot")}
		c.Path, c.LinkPath = args.value("-importpath"), args.value("-p")
		c.Tags = args.tags()
		c.Test = isTest
		c.Copy = isTest && args.value("-testfilter") == ""
		c.Unjudged = args.unjudged()
		if t.Coverage {
			c.Unjudged = cmp.Or(c.Unjudged, compiler.CoverFlag)
		}
		names := slices.DeleteFunc(args.values("-src"), func(name string) bool { return path.Ext(name) != ".go" })
		if i := slices.IndexFunc(names, isSourceFile); i >= 0 {
			c.Dir = path.Dir(names[i])
		} else {
			c.Dir = path.Clean("./" + t.Dir)
		}
		folders := strings.Split(c.Dir, "/")
		c.Main = folders[0] != "external" && folders[0] != ".." && !slices.Contains(folders[:len(folders)-1], "vendor")
		constraints := build.Context{
			GOOS: cmd.getenv("GOOS"), GOARCH: cmd.getenv("GOARCH"), CgoEnabled: cmd.getenv("CGO_ENABLED") == "1", Compiler: "gc",
			BuildTags: c.Tags, ToolTags: std.ToolTags, ReleaseTags: std.ReleaseTags,
		}
		for _, name := range names {
			if err := c.addFile(name, &constraints, args, std.Paths); err != nil {
				return nil, err
			}
		}
		slices.Sort(c.Imports)
		c.Imports = slices.Compact(c.Imports)
		packages = append(packages, c)
	}
	return packages, nil
}

// addFile adds a Go file to c.Files or to c.LeftOut. rules_go passes the builder
// every file of a target, and the builder applies the build constraints and the
// test filter. So this does the same.
func (c *compile) addFile(name string, constraints *build.Context, args builderArgs, stdPaths []string) error {
	src, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	// These errors mean that the file does not parse. The builder then fails the build, with a better message.
	matches, _ := constraints.MatchFile(path.Split(name))
	file, _ := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly)
	if filter := args.value("-testfilter"); filter != "" && filter != "off" && strings.HasSuffix(file.Name.Name, "_test") != (filter == "only") {
		return nil
	}
	var imports []string
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		imports = append(imports, importPath)
	}
	cgo := slices.Contains(imports, "C")
	if !matches || cgo && !constraints.CgoEnabled {
		c.LeftOut = append(c.LeftOut, name)
		return nil
	}
	c.Files = append(c.Files, name)
	c.Cgo = c.Cgo || cgo
	c.Embedded = file.Name.Name == "main" && c.LinkPath != "main" && !c.Test
	c.Directives = c.Directives || c.Main && source.MentionsDirective(src)
	for _, importPath := range imports {
		if slices.Contains(stdPaths, importPath) {
			c.Imports = append(c.Imports, path.Join(c.Goroot, importPath)+".a")
		} else if export := args.exportOf(importPath); export != "" {
			c.Imports = append(c.Imports, export)
		}
	}
	return nil
}
