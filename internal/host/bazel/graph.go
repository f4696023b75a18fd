package bazel

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A graph is the packages that a judging action is given.
type graph struct {
	// root is the execution root.
	root      string
	summaries []*summary
	compiles  []*compile
	byExport  map[string]*compile
	// crowded has the short paths that several files would get. See place.
	crowded map[string]bool
	// used holds the names of the inputs that a verdict may depend on.
	used sync.Map
}

// newGraph leaves out the standard library until addStd.
func newGraph(root string, summaries ...*summary) *graph {
	g := &graph{root: root, summaries: summaries, byExport: map[string]*compile{}}
	for _, s := range summaries {
		g.add(s)
	}
	g.placeCopies()
	g.findCrowded()
	return g
}

// placeCopies moves each copy from the folder of the test that compiles it to that of its original.
func (g *graph) placeCopies() {
	originals := map[string]*compile{}
	for _, c := range g.compiles {
		if !c.Test {
			originals[c.LinkPath] = c
		}
	}
	for _, c := range g.compiles {
		if original := originals[c.LinkPath]; c.Copy && original != nil {
			c.Dir, c.Main, c.Directives = original.Dir, original.Main, original.Directives
		}
	}
}

func (g *graph) findCrowded() {
	g.crowded = map[string]bool{}
	owners := map[string]string{}
	for _, c := range g.compiles {
		for _, name := range c.Files {
			short, owner := c.shortPath(name), withoutConfiguration(name)
			g.crowded[short] = g.crowded[short] || owners[short] != "" && owners[short] != owner
			owners[short] = owner
		}
	}
}

// place returns the path by which findings name a file of c. That is its short
// path, unless it is generated and another file would have the same.
func (g *graph) place(c *compile, name string) string {
	if isGenerated(name) && g.crowded[c.shortPath(name)] {
		return path.Join("bazel-bin", WorkspacePath(name))
	}
	return c.shortPath(name)
}

func (g *graph) add(s *summary) {
	for _, c := range s.Packages {
		c.summary = s
		g.byExport[c.Export] = c
		g.compiles = append(g.compiles, c)
	}
}

// addStd adds the packages of the standard library, from its zip file.
func (g *graph) addStd() error {
	for _, s := range g.summaries {
		if s.Sources == "" {
			continue
		}
		sources, err := zip.OpenReader(s.Sources)
		if err != nil {
			return err
		}
		list, err := fs.ReadFile(sources, stdPackages)
		if err := errors.Join(err, json.Unmarshal(list, &s.Packages)); err != nil {
			return err
		}
		s.stdFiles = sources
		object.GOROOT = func() fs.FS { return sources }
		g.add(s)
	}
	return nil
}

// readGraph reads the summaries.
func (j *Judge) readGraph() (*graph, error) {
	names, err := os.ReadFile(j.Summaries)
	var summaries []*summary
	for name := range strings.Lines(string(names)) {
		s := new(summary)
		err = errors.Join(err, host.ReadJSON(strings.TrimSuffix(name, "\n"), s))
		summaries = append(summaries, s)
	}
	return newGraph(j.Root, summaries...), err
}

// closure returns the compiles that isRoot accepts, and all that they import.
func (g *graph) closure(isRoot func(*compile) bool) map[*compile]bool {
	seen := map[*compile]bool{}
	roots := slices.DeleteFunc(slices.Clone(g.compiles), func(c *compile) bool { return !isRoot(c) })
	for work := roots; len(work) > 0; work = work[1:] {
		if c := work[0]; c != nil && !seen[c] {
			seen[c] = true
			for _, export := range c.Imports {
				work = append(work, g.byExport[export])
			}
		}
	}
	return seen
}

// read returns the text of a file of c, and notes that the verdict depends on it.
func (g *graph) read(c *compile, name string) ([]byte, error) {
	if !c.Std {
		g.used.Store(name, true)
		return os.ReadFile(name)
	}
	return fs.ReadFile(c.summary.stdFiles, c.stdName(name))
}

// newUnit returns the unit of c. Under Bazel the compiler knows a file by its path
// from the execution root, so the unit also maps those names to absolute paths.
func (g *graph) newUnit(c *compile) *program.Unit {
	p := c.Package
	p.Package = c.under(g.root)
	if c.Test {
		p.ID = c.Path + " [" + c.summary.Label + "]"
	}
	names := map[string]string{}
	file := func(name string) *source.File {
		placed := filepath.Join(g.root, g.place(c, name))
		// The compiler drops the folder from the name of a file in a cgo package.
		if c.Cgo {
			names[path.Base(name)] = placed
		}
		if !c.Std {
			names[name] = placed
			names[withoutConfiguration(name)] = placed
		}
		return source.NewFile(placed, func() ([]byte, error) { return g.read(c, name) })
	}
	u := p.Unit(file, func() (*object.Archive, error) {
		g.used.Store(c.Archive, true)
		return object.Open(c.Archive)
	})
	u.Names = names
	return u
}

// A unitKey is a compile in a configuration. Configurations that differ only in
// their tags share the compiles of the standard library, but not its units.
type unitKey struct{ export, configuration string }

// configuration is equal for the compiles that can be linked into one program.
func (c *compile) configuration() string { return fmt.Sprint(c.Goroot, c.Tags) }

// build returns the build in which the compiles that judged accepts are judged,
// and all others are imports. It has each package once for each configuration, since
// a transition can build the same library for two platforms.
func (g *graph) build(ctx context.Context, judged func(*compile) bool) (*program.Build, error) {
	b := &program.Build{FetchesImports: true}
	units := map[unitKey]*program.Unit{}
	compiles := map[*program.Unit]*compile{}
	// add adds c in the configuration of user.
	add := func(c, user *compile) {
		u := g.newUnit(c)
		u.Tags = user.Tags
		u.Configuration = user.configuration()
		units[unitKey{c.Export, u.Configuration}] = u
		compiles[u] = c
		if judged(c) {
			b.Units = append(b.Units, u)
		} else {
			b.Imported = append(b.Imported, u)
		}
	}
	hasStd := map[string]bool{}
	stdAlone := !slices.ContainsFunc(g.compiles, func(c *compile) bool { return !c.Std })
	for _, c := range g.compiles {
		if c.Std {
			b.GOROOT = filepath.Join(g.root, strings.TrimSuffix(c.Dir, c.stdName(c.Dir)))
		}
		if !c.Std || stdAlone {
			add(c, c)
		}
		if !c.Std && !hasStd[c.configuration()] {
			hasStd[c.configuration()] = true
			for _, std := range g.compiles {
				if std.Std && std.Goroot == c.Goroot {
					add(std, c)
				}
			}
		}
	}
	for u, c := range compiles {
		for _, export := range c.Imports {
			imported := units[unitKey{export, u.Configuration}]
			if imported == nil { // Its rules for importers would be missed.
				return nil, unsupported("%s imports %s, whose compile the aspect did not reach", c.Path, export)
			}
			u.Imports = append(u.Imports, imported)
		}
	}
	dropAmbiguousNames(slices.Concat(b.Units, b.Imported))
	b.Fetch = func(requests []program.Request) error { return g.fetch(ctx, compiles, requests) }
	b.FetchCosts = func(requests []program.CostRequest) ([]*cost.Breakdown, error) {
		return g.fetchCosts(ctx, compiles, requests)
	}
	return b, nil
}

// dropAmbiguousNames leaves it to the model to place a name that several files have.
// Those are names without a folder, from the root and from cgo packages.
func dropAmbiguousNames(units []*program.Unit) {
	places, ambiguous := map[string]string{}, map[string]bool{}
	for _, u := range units {
		for name, place := range u.Names {
			ambiguous[name] = ambiguous[name] || places[name] != "" && places[name] != place
			places[name] = place
		}
	}
	for _, u := range units {
		maps.DeleteFunc(u.Names, func(name, _ string) bool { return ambiguous[name] })
	}
}

// unused lists the inputs that were not read, for the action's unused_inputs_list.
// Bazel does not run the action again for a change in those. So an edit deep in the
// graph judges only the targets whose verdicts looked at that package.
func (g *graph) unused() (list []byte) {
	for _, c := range g.compiles {
		for _, name := range append([]string{c.Archive, c.Export}, c.Files...) {
			if _, used := g.used.Load(name); !used && !c.Std {
				list = append(append(list, name...), '\n')
			}
		}
	}
	return list
}
