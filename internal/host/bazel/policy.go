package bazel

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// PolicyFiles are the files behind the policy and baseline flags.
type PolicyFiles struct {
	// Policy is the policy, and the profiles that it names.
	Policy   []string
	Baseline []string
}

// read reads no file but those given, since Bazel would not notice a change in another.
func (f PolicyFiles) read(root string) (*check.Gate, error) {
	names := f.Policy
	if len(names) > 1 {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Ext(name) != ".toml" })
	}
	switch {
	case len(f.Policy) == 0:
		return nil, errors.New("no policy: set --@gcgate//:policy=//:gcgate.toml; an empty file gates on directives alone")
	case len(names) != 1:
		return nil, fmt.Errorf("the policy target must hold one .toml file, not %q", f.Policy)
	case len(f.Baseline) > 1:
		return nil, fmt.Errorf("the baseline target must hold one file, not %q", f.Baseline)
	}
	data, err := os.ReadFile(names[0])
	if err != nil {
		return nil, err
	}
	p := new(check.Gate)
	if p.Policy, err = policy.Parse(workspacePath(names[0]), data, check.Grammar()); err != nil {
		return nil, err
	}
	dir := path.Dir(p.File)
	p.Dir = filepath.Join(root, dir)
	for _, name := range f.Baseline {
		if data, err = os.ReadFile(name); err != nil {
			return nil, err
		}
		if err := p.ParseBaseline(workspacePath(name), data); err != nil {
			return nil, err
		}
	}
	for _, r := range p.Rules {
		if r.Hot != nil && !slices.Contains(f.Policy, path.Join(dir, r.Hot.Profile)) {
			message := fmt.Sprintf("Bazel does not know of %s: make the policy a filegroup that also lists this source file", r.Hot.Profile)
			return nil, &textfile.Error{File: p.File, Line: r.Hot.Line, Message: message}
		}
	}
	return p, workspace.ReadProfiles(p.Policy)
}
