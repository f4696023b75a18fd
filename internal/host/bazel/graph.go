package bazel

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A node is a record as the evaluator sees it.
type node struct {
	*record
	unit *program.Unit
}

// A graph is the packages that an action is given.
type graph struct {
	// root is the execution root.
	root             string
	judged, imported []*node
}

// Bundles names two files, each of which lists bundles, one a line.
type Bundles struct{ Judged, Imported string }

func (b Bundles) read() (*graph, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	g := &graph{root: root}
	if g.judged, err = g.readList(b.Judged); err != nil {
		return nil, err
	}
	if len(g.judged) == 0 {
		return nil, changed("no compile was captured")
	}
	g.imported, err = g.readList(b.Imported)
	return g, err
}

func (g *graph) readList(name string) (nodes []*node, err error) {
	list, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	records, err := readBundles(strings.FieldsFunc(string(list), func(c rune) bool { return c == '\n' }))
	for _, r := range records {
		nodes = append(nodes, g.newNode(r))
	}
	return nodes, err
}

func (g *graph) newNode(r *record) *node {
	u := &program.Unit{ID: r.Path, Directives: r.Directives, Unjudged: r.Unjudged, Target: &r.Target}
	u.Package = policy.Package{Path: r.Path, LinkPath: r.LinkPath, Dir: filepath.Join(g.root, r.Dir), Main: r.Main, Std: r.Std, Test: r.Test}
	if r.Test {
		u.ID += " [" + r.Label + "]"
	}
	if r.Std {
		u.Dir = filepath.Join(g.root, r.Path)
	}
	return &node{r, u}
}

// open reads the node's body into its unit.
func (n *node) open(root string) error {
	if n.Unjudged != "" || n.load == nil || n.unit.Evidence != nil {
		return nil
	}
	b, err := n.load()
	if err != nil {
		return err
	}
	u := n.unit
	u.Names, u.Assembly = map[string]string{}, func() ([]*code.Func, error) { return b.Assembly, nil }
	for _, f := range b.Files {
		file := source.NewFile(filepath.Join(root, f.Path), func() ([]byte, error) { return f.Text, nil })
		u.Source.Files = append(u.Source.Files, file)
		for _, name := range f.Names {
			u.Names[name] = file.Path
		}
	}
	u.Evidence, err = output.Decode(b.Evidence)
	return err
}

// closure returns what the nodes import, at any depth, apart from themselves.
// A missing import is an error: its obligations would go unseen.
func (g *graph) closure(nodes []*node) ([]*node, error) {
	byPath := map[string][]*node{}
	for _, n := range slices.Concat(g.judged, g.imported) {
		byPath[n.LinkPath] = append(byPath[n.LinkPath], n)
	}
	seen := map[*node]bool{}
	for _, n := range nodes {
		seen[n] = true
	}
	work := slices.Clone(nodes)
	for i := 0; i < len(work); i++ {
		from := work[i]
		for _, path := range from.Imports {
			found := false
			for _, n := range byPath[path] {
				if n.Goroot != from.Goroot || !n.Std && !slices.Equal(n.Tags, from.Tags) {
					continue
				}
				if found = true; !seen[n] {
					seen[n], work = true, append(work, n)
				}
			}
			if !found {
				return nil, changed("%s imports %s, whose compile was not captured", from.Path, path)
			}
		}
	}
	return work[len(nodes):], nil
}

// configuration tells apart the builds of one package, as for two platforms.
func (r *record) configuration() string { return r.Goroot + " " + strings.Join(r.Tags, ",") }

// build returns the judged packages and their imports as the evaluator takes them.
func (g *graph) build(p *check.Gate) (*program.Build, error) {
	groups := map[string][]*node{}
	for _, n := range g.judged {
		groups[n.configuration()] = append(groups[n.configuration()], n)
	}
	first := g.judged[max(slices.IndexFunc(g.judged, func(n *node) bool { return n.Test }), 0)]
	b := &program.Build{Tags: first.Tags}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		if !slices.Equal(groups[key][0].Tags, first.Tags) && p.NeedsNoTags() != nil {
			return nil, errors.New("a rule depends on build tags, and these differ among the targets: use one gcgate_test for each set of tags")
		}
		// The evaluator looks for an import among the units with the same suffix.
		suffix := ""
		if key != first.configuration() {
			suffix = " [" + key + "]"
		}
		if err := g.add(b, p, groups[key], suffix); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// add puts the nodes of one configuration into b, with their imports.
func (g *graph) add(b *program.Build, p *check.Gate, nodes []*node, suffix string) error {
	imports, err := g.closure(nodes)
	if err != nil {
		return err
	}
	// The standard library has no target of its own to be judged in.
	judgeStd := slices.ContainsFunc(nodes, func(n *node) bool { return n.Main }) &&
		slices.ContainsFunc(imports, func(n *node) bool { return n.Std && p.Covers(n.unit.Package) })
	all := slices.Concat(nodes, imports)
	units := map[string]*program.Unit{}
	for i, n := range all {
		n = g.newNode(n.record)
		if err := n.open(g.root); err != nil {
			return err
		}
		if all[i], units[n.LinkPath] = n, n.unit; suffix != "" {
			n.unit.ID = n.Path + suffix
		}
		if i < len(nodes) || n.Std && judgeStd {
			b.Units = append(b.Units, n.unit)
		} else {
			b.Imported = append(b.Imported, n.unit)
		}
	}
	for _, n := range all {
		for _, path := range n.Imports {
			n.unit.Imports = append(n.unit.Imports, units[path])
		}
	}
	return nil
}

// A catalog is the check.Catalog of the packages that an action is given.
type catalog []*node

func (c catalog) Packages(policy.Pattern, string) (units []policy.Package, err error) {
	for _, n := range c {
		units = append(units, n.unit.Package)
	}
	return units, nil
}

func (c catalog) Decls(pkg policy.Package, _ string) (decls []*source.Func, err error) {
	n := c[slices.IndexFunc(c, func(n *node) bool { return n.unit.Package == pkg })]
	if err := n.open(n.unit.Dir); err != nil {
		return nil, err
	}
	decls, err = n.unit.Source.Funcs()
	for _, f := range n.LeftOut {
		decls = append(decls, &source.Func{Name: f.Name, Alias: f.Alias})
	}
	return decls, err
}
