package bazel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// PolicyFiles are the files behind the policy and baseline flags.
type PolicyFiles struct {
	// Policy holds the policies, and the profiles that they name.
	Policy   []string
	Baseline []string
}

// read reads the policies and their baselines, outermost first. It reads no file
// but those given, since Bazel would not notice a change in another. It leaves the profiles unread.
func (f PolicyFiles) read(root string) (gates judge.Gates, err error) {
	for _, name := range f.Policy {
		if len(f.Policy) > 1 && path.Ext(name) != ".toml" {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		p, err := policy.Parse(workspacePath(name), data, checks.Grammar())
		if err != nil {
			return nil, err
		}
		p.Dir = filepath.Join(root, path.Dir(p.File))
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
	sortGates(gates)
	// The first gate has to hold all the others, so an empty one may stand in at the root.
	if slices.ContainsFunc(gates, func(g *judge.Gate) bool { return !holds(gates[0].Dir, g.Dir) }) {
		gates = slices.Insert(gates, 0, &judge.Gate{Policy: &policy.Policy{Dir: root}})
	}
	for _, name := range f.Baseline {
		i := slices.IndexFunc(gates, func(g *judge.Gate) bool { return baseline.File(g.Policy) == filepath.Join(root, workspacePath(name)) })
		if i < 0 && len(f.Baseline) > 1 {
			return nil, fmt.Errorf("the baseline %s stands beside no policy that Bazel knows of", name)
		}
		data, err := os.ReadFile(name)
		if err := errors.Join(err, gates[max(i, 0)].ParseBaseline(workspacePath(name), data)); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

func sortGates(gates judge.Gates) {
	slices.SortFunc(gates, func(a, b *judge.Gate) int {
		return cmp.Or(strings.Compare(a.Dir, b.Dir), strings.Compare(a.File, b.File))
	})
}

func holds(folder, dir string) bool {
	_, inside := host.Within(folder, dir)
	return inside
}
