package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
	"github.com/gcgate/gcgate/toolexec"
)

// listed is the part of "go list -json" that is asked for. Some other fields
// make the go command do much more work.
type listed struct {
	ImportPath, Name, Dir, Export, ForTest string
	Standard, DepOnly                      bool
	GoFiles, CgoFiles, Imports             []string
	TestGoFiles, XTestGoFiles              []string
	IgnoredGoFiles                         []string
}

const listedFields = "ImportPath,Name,Dir,Export,ForTest,Standard,DepOnly,GoFiles,CgoFiles,Imports,TestGoFiles,XTestGoFiles,IgnoredGoFiles"

// A Package is a package of the build.
type Package struct {
	*policy.Unit
	// Named marks a package that the patterns match, as against a dependency.
	Named bool

	listed listed
	// pattern selects it in -gcflags, along with its variants and its external test.
	pattern string
	imports []*Package
	scan    scan
}

// list runs go list. With a plan it also compiles.
func (s *Session) list(ctx context.Context, p plan) ([]byte, error) {
	args := slices.Concat([]string{"list", "-deps", "-buildvcs=false", "-json=" + listedFields}, s.flags.passed)
	if s.opts.Test {
		args = append(args, "-test")
	}
	if p != nil {
		more, err := s.compileFlags(p)
		if err != nil {
			return nil, err
		}
		args = append(args, more...)
	}
	var stdout bytes.Buffer
	s.goOutput.Reset()
	var env []string
	if len(p) > 0 { // Only then do the tools run through the wrapper.
		env = toolexec.LazyGC()
	}
	err := s.runGo(ctx, slices.Concat(args, []string{"--"}, s.opts.Patterns), env, &stdout)
	return stdout.Bytes(), err
}

func (s *Session) compileFlags(p plan) ([]string, error) {
	other, err := s.flags.otherWrapper(s.opts.Self, s.Workspace.Cwd)
	if err != nil {
		return nil, err
	}
	if len(p) == 0 {
		return []string{"-export", "-toolexec=" + joinQuoted(other)}, nil
	}
	id, err := s.buildID()
	flags := []string{"-export", "-toolexec=" + joinQuoted(append([]string{s.opts.Self, "-capture"}, other...))}
	for _, pattern := range slices.Sorted(maps.Keys(p)) {
		flags = append(flags, "-gcflags="+pattern+"="+strings.TrimSpace(p[pattern].UserFlags+" "+toolexec.Marker(p[pattern].Depth, id)))
	}
	// A command's cache key holds the last -gcflags, whichever package that is for.
	return append(flags, "-gcflags=./gcgate.invalid="), err
}

func (s *Session) decode(listing []byte, p plan) ([]*Package, error) {
	var packages []*Package
	byID := map[string]*Package{}
	for dec := json.NewDecoder(bytes.NewReader(listing)); dec.More(); {
		pkg := new(Package)
		if err := dec.Decode(&pkg.listed); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		l := &pkg.listed
		if under, ok := strings.CutSuffix(l.ImportPath, ".test"); ok && l.Name == "main" && byID[under] != nil && byID[under].Dir == l.Dir {
			continue // The main package that go test makes is nobody's.
		}
		pkg.Unit = s.Workspace.Unit(l.ImportPath, "", l.Dir, l.Standard)
		if pkg.LinkPath = pkg.Path; l.Name == "main" && l.ForTest == "" && s.flags.last("buildmode") != "plugin" {
			pkg.LinkPath = "main"
		}
		pkg.pattern = pkg.gcflagsPattern(s.Workspace.Cwd)
		// A package that has only tests is not compiled.
		if entry, ok := p[pkg.pattern]; ok && l.Export != "" {
			pkg.Depth = entry.Depth
			pkg.Load = sync.OnceValues(func() (*facts.Package, error) { return s.readFacts(l.Export) })
		}
		byID[pkg.ID], packages = pkg, append(packages, pkg)
	}
	for _, pkg := range packages {
		// A variant can be listed before the package that it is a variant of.
		base := byID[pkg.basePath()]
		pkg.Named = !pkg.listed.DepOnly || base != nil && !base.listed.DepOnly
		for _, id := range pkg.listed.Imports {
			if byID[id] != nil {
				pkg.imports = append(pkg.imports, byID[id])
			}
		}
	}
	return packages, nil
}

// readFacts decodes each archive once, however many rounds list it. Its name
// comes from its contents. A failure is not kept: the go command may yet fetch the file.
func (s *Session) readFacts(archive string) (*facts.Package, error) {
	if pkg, ok := s.decoded.Load(archive); ok {
		return pkg.(*facts.Package), nil
	}
	pkg, err := toolexec.ReadFacts(archive)
	if err == nil {
		s.decoded.Store(archive, pkg)
	}
	return pkg, err
}

// gcflagsPattern prefers the folder. The go command tries every pattern on every
// package, a folder by comparing strings and an import path by a regexp.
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

// compiled reports whether the compiler runs for the package at all.
func (p *Package) compiled() bool {
	return len(p.listed.GoFiles)+len(p.listed.CgoFiles) > 0 && p.Path != "unsafe"
}
