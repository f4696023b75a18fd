package driver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
)

// listed is the part of "go list -json" that is asked for. Some other fields
// make the go command do much more work.
type listed struct {
	ImportPath, Name, Dir, Export, BuildID, ForTest string
	Standard, DepOnly                               bool
	GoFiles, CgoFiles, Imports                      []string
	TestGoFiles, XTestGoFiles                       []string
	IgnoredGoFiles                                  []string
}

const listedFields = "ImportPath,Name,Dir,Export,BuildID,ForTest,Standard,DepOnly,GoFiles,CgoFiles,Imports,TestGoFiles,XTestGoFiles,IgnoredGoFiles"

// compiled reports whether the compiler runs for the package at all.
func (l *listed) compiled() bool {
	isUnsafe := l.Standard && l.Name == "unsafe"
	return len(l.GoFiles)+len(l.CgoFiles) > 0 && !isUnsafe
}

// files returns the absolute paths of the Go files that are compiled.
func (l *listed) files() []string { return l.paths(l.GoFiles, l.CgoFiles) }

func (l *listed) paths(lists ...[]string) []string {
	names := slices.Concat(lists...)
	for i, name := range names {
		names[i] = host.Abs(l.Dir, name)
	}
	return names
}

// A Package is a package of the build.
type Package struct {
	*program.Unit
	// Named marks a package that the patterns match, as against a dependency.
	Named bool

	listed *listed
	// probed marks a package whose tests were built for their directives.
	probed bool
}

// goList compiles patterns with go list. Its -toolexec is wrapper, which may be
// empty, and then the user's own. It comes last, so that it overrides the user's flag.
func (s *Session) goList(ctx context.Context, stdout io.Writer, wrapper, flags, patterns []string) error {
	toolexec := "-toolexec=" + joinQuoted(append(wrapper, s.toolexec...))
	return s.runGo(ctx, slices.Concat([]string{"list", "-export"}, s.flags.passed, flags, []string{toolexec, "--"}, patterns), stdout)
}

// list returns each package after its imports.
func (s *Session) list(ctx context.Context) ([]*listed, error) {
	return s.runList(ctx, []string{"-test=" + strconv.FormatBool(s.opts.Test)}, s.opts.Patterns)
}

// runList is list, for other patterns and with more flags.
func (s *Session) runList(ctx context.Context, flags, patterns []string) ([]*listed, error) {
	var listing bytes.Buffer
	s.goOutput.Reset()
	flags = append([]string{"-deps", "-json=" + listedFields}, flags...)
	err := s.goList(ctx, &listing, nil, flags, patterns)
	// The go command fails if it cannot read the state of the repository, and suggests
	// this flag. No verdict depends on that state. The first try goes without the
	// flag, since it would change the cache key of every command.
	if err != nil && bytes.Contains(s.goOutput.Bytes(), []byte("-buildvcs=false")) {
		s.goOutput.Reset()
		err = s.goList(ctx, &listing, nil, append(flags, "-buildvcs=false"), patterns)
	}
	if err != nil {
		return nil, err
	}
	return host.DecodeAll[*listed](listing.Bytes())
}

// newPackages describes the listed packages, and links them to their imports.
func (s *Session) newPackages(all []*listed) (packages []*Package) {
	byID := map[string]*listed{}
	for _, l := range all {
		byID[l.ImportPath] = l
	}
	units := map[string]*program.Unit{}
	for _, l := range all {
		// The main package "p.test", which go test generates, is not the user's code.
		tested, isTest := strings.CutSuffix(l.ImportPath, ".test")
		if isTest && l.Name == "main" && byID[tested] != nil && byID[tested].Dir == l.Dir {
			continue
		}
		p := &Package{Unit: s.describe(l).Unit(s.sources.file, l.open), listed: l}
		// A variant or an external test is named if its package is.
		base := byID[p.basePath()]
		p.Named = !l.DepOnly || base != nil && !base.DepOnly
		packages = append(packages, p)
		if l.compiled() {
			flags := compiler.ParseFlags(splitQuoted(s.gcflagsFor(p)))
			p.Unjudged = flags.Unjudged()
			units[p.ID] = p.Unit
		}
	}
	for _, p := range packages {
		p.Imports = host.Select(units, p.listed.Imports)
	}
	return packages
}

// describe returns what go list tells of a package. Its directives are found
// later, and its compiler flags depend on whether it is named.
func (s *Session) describe(l *listed) host.Package {
	p := host.Package{Package: s.Workspace.Package(l.ImportPath, "", l.Dir, l.Standard), ID: l.ImportPath, Files: l.files(), Tags: s.flags.tags()}
	// The symbols of a command start with "main", except in its tests and in a plugin.
	p.LinkPath = p.Path
	if l.Name == "main" && l.ForTest == "" && s.flags.last("buildmode") != "plugin" {
		p.LinkPath = "main"
	}
	return p
}

func (l *listed) open() (*object.Archive, error) {
	a, err := object.Open(l.Export)
	if err != nil {
		return nil, fmt.Errorf("reading the archive of %s: %w: run go clean -cache", l.ImportPath, err)
	}
	return a, nil
}

// gcflagsPattern returns a pattern for -gcflags that selects p, with its variants
// and its external test. It is the folder, such as "./codec", unless the go command
// would misread that. The go command tries every pattern on every package, and
// matches a folder much faster than an import path, for which it compiles a regexp.
func (p *Package) gcflagsPattern(cwd string) string {
	rel, err := filepath.Rel(cwd, p.Dir)
	if err != nil || strings.Contains(rel, "=") || strings.Contains(rel, "...") || strings.TrimSpace(rel) != rel || p.basePath() == "command-line-arguments" {
		return p.basePath()
	}
	return "./" + filepath.ToSlash(rel)
}

// basePath is p's import path or, for an external test, that of the package that it tests.
func (p *Package) basePath() string {
	if p.Path == p.listed.ForTest+"_test" {
		return p.listed.ForTest
	}
	return p.Path
}

// ContentID is equal for two compiles that gave the same archive.
func (p *Package) ContentID() string {
	return p.listed.BuildID[strings.LastIndexByte(p.listed.BuildID, '/')+1:]
}
