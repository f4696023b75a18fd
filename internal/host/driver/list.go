package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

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

// A Package is a package of the build.
type Package struct {
	*program.Unit
	// Named marks a package that the patterns match, as against a dependency.
	Named bool

	listed listed
}

// goList compiles patterns with go list, under a wrapper in front of the user's.
func (s *Session) goList(ctx context.Context, stdout io.Writer, wrapper, flags, patterns []string) error {
	other, err := s.flags.otherWrapper(s.opts.Self, s.Workspace.Cwd)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"list", "-export"}, s.flags.passed, flags, []string{"-toolexec=" + joinQuoted(append(wrapper, other...)), "--"}, patterns)
	return s.runGo(ctx, args, stdout)
}

// list returns each package after its imports.
func (s *Session) list(ctx context.Context) ([]*Package, error) {
	var listing bytes.Buffer
	s.goOutput.Reset()
	flags := []string{"-deps", "-json=" + listedFields, "-test=" + strconv.FormatBool(s.opts.Test)}
	err := s.goList(ctx, &listing, nil, flags, s.opts.Patterns)
	// The state of the repository is part of a command's cache key, and of no verdict.
	if err != nil && bytes.Contains(s.goOutput.Bytes(), []byte("-buildvcs=false")) {
		s.goOutput.Reset()
		err = s.goList(ctx, &listing, nil, append(flags, "-buildvcs=false"), s.opts.Patterns)
	}
	if err != nil {
		return nil, err
	}
	var packages []*Package
	byID := map[string]*Package{}
	for dec := json.NewDecoder(&listing); dec.More(); {
		pkg := new(Package)
		if err := dec.Decode(&pkg.listed); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		l := &pkg.listed
		if under, ok := strings.CutSuffix(l.ImportPath, ".test"); ok && l.Name == "main" && byID[under] != nil && byID[under].Dir == l.Dir {
			continue // The main package that go test makes is nobody's.
		}
		pkg.Unit = &program.Unit{Package: s.Workspace.Package(l.ImportPath, "", l.Dir, l.Standard), ID: l.ImportPath}
		if pkg.LinkPath = pkg.Path; l.Name == "main" && l.ForTest == "" && s.flags.last("buildmode") != "plugin" {
			pkg.LinkPath = "main"
		}
		byID[pkg.ID], packages = pkg, append(packages, pkg)
	}
	for _, pkg := range packages {
		// A variant can be listed before the package that it is a variant of.
		base := byID[pkg.basePath()]
		pkg.Named = !pkg.listed.DepOnly || base != nil && !base.listed.DepOnly
		for _, id := range pkg.listed.Imports {
			if byID[id] != nil && byID[id].compiled() {
				pkg.Imports = append(pkg.Imports, byID[id].Unit)
			}
		}
	}
	return packages, nil
}

// gcflagsPattern selects p in -gcflags, with its variants and its external test.
// It prefers the folder. The go command tries every pattern on every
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

// ContentID is equal for two compiles that gave the same archive.
func (p *Package) ContentID() string {
	return p.listed.BuildID[strings.LastIndexByte(p.listed.BuildID, '/')+1:]
}
