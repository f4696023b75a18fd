// Package bazel is the host that the Bazel module runs. The Starlark side is in
// bazel/private, and passes the command lines of rules_go's compile actions.
//
// Each Go target gets two actions. The first, [Target.Describe], reads its sources
// and the policy. It writes a summary of the target for its importers, and the
// part of the policy that applies to it. The second, [Judge.Target], judges the
// archives that rules_go has made, given the summaries of all its dependencies.
//
// The split keeps Bazel's work small. An edit of the policy runs every Describe
// again, which is quick. But most of them then write the same bytes as before, so
// only the targets whose rules have changed are judged again.
//
// Nothing is compiled a second time unless a check needs evidence. Then rules_go's
// builder is run again, with gcgate in place of the compiler (replay.go).
package bazel

import (
	"cmp"
	"errors"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A summary is what importers know of a target. It changes as seldom as it can,
// since they are then judged again. Its paths start at the execution root.
type summary struct {
	Label    string
	Packages []*compile
	// Gates hold the rules that reach importers, and the target's part of the baselines.
	Gates []gatePart
	// Sources is the zip file from ListStd, in the summary of the standard library.
	Sources string `json:",omitempty"`

	// stdFiles is that zip file, once it is open.
	stdFiles fs.FS
}

// A compile describes one package in one configuration.
type compile struct {
	// Package has paths that start at the execution root. Its Imports are the Export of each.
	host.Package
	// Archive holds the machine code, and Export the export data.
	Archive, Export string
	// Command compiles it. It is nil for a standard package that cannot be compiled alone.
	Command *command
	// LeftOut are the Go files that build constraints exclude.
	LeftOut []string
	// Skipped counts the directives in each of those that has any.
	Skipped map[string]int `json:",omitempty"`
	// Goroot is the folder of the standard library's archives.
	Goroot string
	Cgo    bool `json:",omitempty"`
	// Copy marks a dependency that a test compiles again. Its own target judges it.
	Copy bool `json:",omitempty"`
	// Embedded marks a library with "package main", which ships only as part of a binary.
	Embedded bool `json:",omitempty"`

	summary *summary
	// declarations are the Go files in its folder that the policy flag names.
	declarations []string
}

// under returns the package as patterns see it.
func (c *compile) under(root string) policy.Package {
	p := c.Package.Package
	p.Dir = filepath.Join(root, p.Dir)
	return p
}

// shortPath puts a generated file of c in the folder of its package, as the go command would have it.
func (c *compile) shortPath(name string) string {
	if isGenerated(name) {
		return path.Join(c.Dir, path.Base(name))
	}
	return name
}

// withoutConfiguration returns the name that the compiler is given for a file under
// --experimental_output_paths=strip, where "bazel-out/k8-opt/bin/a.go" is "bazel-out/cfg/bin/a.go".
func withoutConfiguration(name string) string {
	if parts := strings.SplitN(name, "/", 3); isGenerated(name) && len(parts) == 3 {
		return "bazel-out/cfg/" + parts[2]
	}
	return name
}

// isGenerated reports whether an action has written the file, as against a person.
func isGenerated(name string) bool { return strings.HasPrefix(name, "bazel-out/") }

// WorkspacePath drops "bazel-out/CONFIGURATION/bin" from the path of a generated file.
func WorkspacePath(name string) string {
	if parts := strings.SplitN(name, "/", 4); isGenerated(name) && len(parts) == 4 {
		return parts[3]
	}
	return name
}

// A Target is one of Bazel's, as the action that describes it is told.
type Target struct {
	// Dir is the folder of its package. Std is the stdContext from ListStd or,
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
func (t Target) Describe(compiles []string, files PolicyFiles, summaryFile, policyFile string) (err error) {
	s := &summary{Label: t.Label}
	if len(compiles) == 0 {
		s.Sources = t.Std
	} else if s.Packages, err = t.packages(compiles); err != nil {
		return err
	}
	// The packages of the standard library stay in the zip file, which most judges never open.
	withStd, own := *s, new(targetPolicy)
	if s.Gates, err = files.extract(&withStd, own); err != nil {
		own.Err = err.Error()
	}
	return errors.Join(host.WriteJSON(summaryFile, s), host.WriteJSON(policyFile, own))
}

// packages describes the package that each command compiles.
func (t Target) packages(compiles []string) (packages []*compile, err error) {
	var std stdContext
	commands, err := parseCommands(compiles)
	if err := errors.Join(err, host.ReadJSON(t.Std, &std)); err != nil {
		return nil, err
	}
	isTest := slices.ContainsFunc(commands, func(cmd *command) bool { return cmd.value("-testfilter") != "" })
	for _, cmd := range commands {
		if err := cmd.require("-sdk", "-goroot", "-installsuffix", "-importpath", "-p", "-lo", "-o"); err != nil {
			return nil, err
		}
		c := &compile{Command: cmd, Skipped: map[string]int{}, Archive: cmd.value("-lo"), Export: cmd.value("-o"), Goroot: cmd.stdDir("-goroot")}
		c.Path, c.LinkPath = cmd.value("-importpath"), cmd.value("-p")
		// rules_go drops this suffix from the import path, as in an external test, and the go command does not.
		if strings.HasSuffix(c.LinkPath, "_test") && !strings.HasSuffix(c.Path, "_test") {
			c.Path += "_test"
		}
		c.Tags = cmd.tags()
		c.Test = isTest
		c.Copy = isTest && cmd.value("-testfilter") == ""
		c.Unjudged = cmd.unjudged()
		if t.Coverage {
			c.Unjudged = cmp.Or(c.Unjudged, compiler.CoverFlag)
		}
		names := slices.DeleteFunc(cmd.values("-src"), func(name string) bool { return path.Ext(name) != ".go" })
		c.Dir = path.Clean(t.Dir)
		folders := strings.Split(c.Dir, "/")
		c.Main = folders[0] != "external" && folders[0] != ".." && !slices.Contains(folders[:len(folders)-1], "vendor")
		for _, name := range names {
			if err := c.addFile(name, std); err != nil {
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
func (c *compile) addFile(name string, std stdContext) error {
	src, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	constraints := build.Context{
		GOOS: std.GOOS, GOARCH: std.GOARCH, CgoEnabled: slices.Contains(c.Command.Env, "CGO_ENABLED=1"), Compiler: "gc",
		BuildTags: c.Tags, ToolTags: std.ToolTags, ReleaseTags: std.ReleaseTags,
	}
	// These errors mean that the file does not parse. The builder then fails the build, with a better message.
	matches, _ := constraints.MatchFile(path.Split(name))
	file, _ := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly)
	if filter := c.Command.value("-testfilter"); filter != "" && filter != "off" && strings.HasSuffix(file.Name.Name, "_test") != (filter == "only") {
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
		if n := source.CountDirectives(src); n > 0 && c.Main && !c.Copy {
			c.Skipped[name] = n
		}
		return nil
	}
	c.Files = append(c.Files, name)
	c.Cgo = c.Cgo || cgo
	c.Embedded = file.Name.Name == "main" && c.LinkPath != "main" && !c.Test
	c.Directives = c.Directives || c.Main && source.MentionsDirective(src)
	for _, importPath := range imports {
		if slices.Contains(std.Paths, importPath) {
			c.Imports = append(c.Imports, path.Join(c.Goroot, importPath)+".a")
		} else if export := c.Command.exportOf(importPath); export != "" {
			c.Imports = append(c.Imports, export)
		}
	}
	return nil
}
