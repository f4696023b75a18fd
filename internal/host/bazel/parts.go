package bazel

import (
	"encoding/json"
	"errors"
	"go/build/constraint"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/policy"
)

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

// extract adds the parts of the policies that concern the packages of s. b gets all
// of their rules. s gets only those that matter to importers, such as inline, since
// every importer is judged again when s changes.
func (f PolicyFiles) extract(s *summary, b *targetPolicy) error {
	g, err := newGraph([]*summary{s})
	if err := errors.Join(err, g.addStd()); err != nil {
		return err
	}
	gates, err := f.read(g.root)
	if err != nil {
		return err
	}
	var units []*program.Unit
	for _, c := range s.Packages {
		units = append(units, g.newUnit(c))
	}
	for _, gate := range gates {
		if err := narrow(gate, units); err != nil {
			return err
		}
	}
	reaching, err := gates.Reaching(units)
	if err != nil {
		return err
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
				return err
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
			s.Gates = append(s.Gates, shared)
		}
		if own.Rules != nil || i == 0 {
			b.Gates = append(b.Gates, own)
		}
	}
	b.Stale, err = g.staleNames(gates, s, nil)
	return err
}

// narrow drops all that a gate says of other packages than units.
func narrow(g *judge.Gate, units []*program.Unit) error {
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
	err := workspace.ReadProfiles(g.Policy)
	for _, r := range g.Rules {
		if r.Hot != nil {
			maps.DeleteFunc(r.Hot.Funcs, func(path string, _ []string) bool { return !isOwn(path) })
		}
	}
	return err
}

// joinGates merges the parts from a target and its dependencies into one gate for each policy file.
func joinGates(root string, parts []gatePart) (gates judge.Gates, err error) {
	byFile, seen := map[string]*judge.Gate{}, map[[2]string]bool{}
	for _, part := range parts {
		g := byFile[part.File]
		if g == nil {
			g = &judge.Gate{Policy: &policy.Policy{File: part.File, Dir: filepath.Join(root, path.Dir(part.File))}}
			g.Baseline.Targets = map[baseline.Target]baseline.Section{}
			byFile[part.File] = g
			gates = append(gates, g)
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
	sortGates(gates)
	return gates, nil
}
