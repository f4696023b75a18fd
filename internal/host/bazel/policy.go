package bazel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/build/constraint"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// PolicyFiles are the files behind the policy and baseline flags.
type PolicyFiles struct {
	// Root is the execution root.
	Root string
	// Policy holds the policies, the profiles that they name, and any Go files in
	// which to look for the names in their rules.
	Policy   []string
	Baseline []string
}

// read reads the policies and their baselines, outermost first. It reads no file
// but those given, since Bazel would not notice a change in another. It leaves the profiles unread.
func (f PolicyFiles) read() (gates judge.Gates, err error) {
	for _, name := range f.Policy {
		if len(f.Policy) > 1 && path.Ext(name) != ".toml" {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		p, err := policy.Parse(WorkspacePath(name), data, checks.Grammar())
		if err != nil {
			return nil, err
		}
		p.Dir = filepath.Join(f.Root, path.Dir(p.File))
		gates = append(gates, &judge.Gate{Policy: p})
		for _, r := range p.Rules {
			if r.Hot != nil && !slices.Contains(f.Policy, path.Join(path.Dir(p.File), r.Hot.Profile)) {
				return nil, textfile.Errorf(p.File, r.Hot.Line, "Bazel does not know of %s: make the policy a filegroup that also lists this source file", r.Hot.Profile)
			}
		}
	}
	if len(gates) == 0 {
		return nil, errors.New("no policy: set --@gcgate//:policy=//:gcgate.toml; an empty file gates on directives alone")
	}
	slices.SortFunc(gates, outermostFirst)
	// The first gate has to hold all the others, so an empty one may stand in at the root.
	if slices.ContainsFunc(gates, func(g *judge.Gate) bool { return !holds(gates[0].Dir, g.Dir) }) {
		gates = slices.Insert(gates, 0, &judge.Gate{Policy: &policy.Policy{Dir: f.Root}})
	}
	for _, name := range f.Baseline {
		i := slices.IndexFunc(gates, func(g *judge.Gate) bool { return baseline.File(g.Policy) == filepath.Join(f.Root, WorkspacePath(name)) })
		if i < 0 && len(f.Baseline) > 1 {
			return nil, fmt.Errorf("the baseline %s stands beside no policy that Bazel knows of", name)
		}
		data, err := os.ReadFile(name)
		if err := errors.Join(err, gates[max(i, 0)].ParseBaseline(WorkspacePath(name), data)); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

func outermostFirst(a, b *judge.Gate) int {
	return cmp.Or(strings.Compare(a.Dir, b.Dir), strings.Compare(a.File, b.File))
}

func holds(folder, dir string) bool {
	_, inside := host.Within(folder, dir)
	return inside
}

// A gatePart is what one policy and its baseline say of some packages.
type gatePart struct {
	File string
	// Rules are each the JSON of a storedRule, so that equal rules are easy to find.
	Rules    []string
	Baseline string
}

// A storedRule is a rule with its build constraint as text, since JSON cannot decode an interface.
type storedRule struct {
	policy.Rule
	When string
}

// extract finds the parts of the policies that concern the packages of s. b gets all of
// their rules. The result, which is for the summary, has only those that matter to
// importers, such as inline, since every importer is judged again when that changes.
func (f PolicyFiles) extract(s *summary, b *targetPolicy) (parts []gatePart, err error) {
	g := newGraph(f.Root, s)
	gates, err := f.read()
	if err := errors.Join(err, g.addStd()); err != nil {
		return nil, err
	}
	var units []*program.Unit
	for _, c := range s.Packages {
		units = append(units, g.newUnit(c))
	}
	for _, gate := range gates {
		if err := narrow(gate, units, g.profileSource(true)); err != nil {
			return nil, err
		}
	}
	reaching, err := gates.Reaching(units)
	if err != nil {
		return nil, err
	}
	for i, gate := range gates {
		own, shared := gatePart{File: gate.File}, gatePart{File: gate.File}
		for _, r := range gate.Rules {
			stored := storedRule{Rule: *r}
			if r.When != nil {
				stored.When = r.When.String()
			}
			text, err := json.Marshal(stored)
			if err != nil {
				return nil, err
			}
			own.Rules = append(own.Rules, string(text))
			if reaching[r] {
				shared.Rules = append(shared.Rules, string(text))
			}
		}
		// An importer needs the baseline for a generic function that it instantiates, or a closure that it inlines.
		for _, entries := range gate.Baseline.Targets {
			if len(entries) > 0 {
				shared.Baseline = string(gate.Baseline.Format())
			}
		}
		// The nearest policy has the baseline for a directive.
		if shared.Rules != nil || shared.Baseline != "" || holds(gate.Dir, units[0].Dir) {
			parts = append(parts, shared)
		}
		if own.Rules != nil || i == 0 {
			b.Gates = append(b.Gates, own)
		}
	}
	// A test leaves its names to its library, and the standard library to a gcgate_test.
	if !s.Packages[0].Test && s.Sources == "" {
		g.addDeclarations(f)
		b.Stale, err = g.staleNames(gates)
	}
	return parts, err
}

// profileSource lists the packages of g for a profile. partial says that g has only one target.
func (g *graph) profileSource(partial bool) func() (hotspots.Source, error) {
	return func() (hotspots.Source, error) {
		src := hotspots.Source{Partial: partial}
		for _, c := range g.compiles {
			if c.Std {
				continue
			}
			// A library can be compiled again for a test, or for another platform.
			u := g.newUnit(c)
			if i := slices.IndexFunc(src.Packages, func(p hotspots.Package) bool { return p.Path == u.Path }); i >= 0 {
				src.Packages[i].Files = append(src.Packages[i].Files, u.Source.Files...)
			} else {
				src.Packages = append(src.Packages, hotspots.Package{Path: u.Path, Folder: finding.Relative(g.root, u.Dir), Files: u.Source.Files})
			}
		}
		return src, nil
	}
}

// narrow drops all that a gate says of other packages than units.
func narrow(g *judge.Gate, units []*program.Unit, getSource func() (hotspots.Source, error)) error {
	isOwn := func(path string) bool {
		return slices.ContainsFunc(units, func(u *program.Unit) bool { return u.Path == path || u.LinkPath == path })
	}
	g.Rules = slices.DeleteFunc(g.Rules, func(r *policy.Rule) bool {
		named := policy.Rule{Packages: r.Packages}
		return !slices.ContainsFunc(units, func(u *program.Unit) bool { return named.Covers(u.Package, g.Dir) })
	})
	for _, entries := range g.Baseline.Targets {
		maps.DeleteFunc(entries, func(k baseline.Key, _ baseline.Entries) bool { return !isOwn(k.Package) })
	}
	err := workspace.ReadProfiles(g.Policy, getSource)
	for _, r := range g.Rules {
		if r.Hot != nil {
			maps.DeleteFunc(r.Hot.Funcs, func(path string, _ []string) bool { return !isOwn(path) })
		}
	}
	return err
}

// joinGates merges the parts from a target and its dependencies into one gate for each policy file.
func joinGates(root string, parts []gatePart) (judge.Gates, error) {
	byFile, seen := map[string]*judge.Gate{}, map[[2]string]bool{}
	for _, part := range parts {
		g := byFile[part.File]
		if g == nil {
			g = &judge.Gate{Policy: &policy.Policy{File: part.File, Dir: filepath.Join(root, path.Dir(part.File))}}
			g.Baseline.Targets = map[baseline.Target]baseline.Section{}
			byFile[part.File] = g
		}
		var parsed judge.Gate
		if err := parsed.ParseBaseline(part.File, []byte(part.Baseline)); err != nil {
			return nil, err
		}
		for target, entries := range parsed.Baseline.Targets {
			if g.Baseline.Targets[target] == nil {
				g.Baseline.Targets[target] = baseline.Section{}
			}
			maps.Copy(g.Baseline.Targets[target], entries)
		}
		for _, text := range part.Rules {
			if seen[[2]string{part.File, text}] {
				continue
			}
			seen[[2]string{part.File, text}] = true
			var r storedRule
			err := json.Unmarshal([]byte(text), &r)
			if err == nil && r.When != "" {
				r.Rule.When, err = constraint.Parse("//go:build " + r.When)
			}
			if err != nil {
				return nil, err
			}
			g.Rules = append(g.Rules, &r.Rule)
		}
	}
	return slices.SortedFunc(maps.Values(byFile), outermostFirst), nil
}
