package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// PolicyEnv names the variable that holds the path of the policy.
const PolicyEnv = "GCGATE_POLICY"

// PolicyFile returns the path of the policy, or "" if there is none: flag, else
// $GCGATE_POLICY, else the nearest one up to the root.
func (w *Workspace) PolicyFile(flag string) string {
	if flag == "" {
		flag = os.Getenv(PolicyEnv)
	}
	if flag != "" {
		return Abs(w.Cwd, flag)
	}
	return nearest(w.Cwd, w.Root, policy.FileName)
}

// ReadGate reads a policy and its baseline, but not its profiles. With no file,
// the policy has no rules.
func (w *Workspace) ReadGate(file string) (*check.Gate, error) {
	g := &check.Gate{Policy: &policy.Policy{Dir: w.Root}}
	if file != "" {
		data, err := textfile.Read(file)
		if err != nil {
			return nil, fmt.Errorf("reading the policy: %w", err)
		}
		if g.Policy, err = policy.Parse(w.shown(file), data, check.Grammar()); err != nil {
			return nil, err
		}
		g.Dir = w.respell(filepath.Dir(file))
		w.placePatterns(g.Policy)
	}
	data, err := textfile.Read(baseline.File(g.Policy))
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w", err)
	}
	return g, g.ParseBaseline(w.shown(baseline.File(g.Policy)), data)
}

// placePatterns tells the import paths in p which folders they stand for.
func (w *Workspace) placePatterns(p *policy.Policy) {
	for _, r := range p.Rules {
		for i, pattern := range r.Packages {
			for _, dir := range w.dirsOf(pattern.Text) {
				rel, err := filepath.Rel(p.Dir, dir)
				if folders, badErr := policy.NewPattern("./"+rel, pattern.Line); err == nil && badErr == nil {
					r.Packages[i].Folders = append(r.Packages[i].Folders, folders)
				}
			}
		}
	}
}

// ReadProfiles fills in the functions of p's hot rules.
func ReadProfiles(p *policy.Policy) error {
	profiles := map[string]*hotspots.Profile{}
	for _, r := range p.Rules {
		if r.Hot == nil {
			continue
		}
		name := Abs(p.Dir, r.Hot.Profile)
		if profiles[name] == nil {
			var err error
			if profiles[name], err = hotspots.Read(name); err != nil {
				return textfile.Errorf(p.File, r.Hot.Line, "%v", err)
			}
		}
		r.Hot.Funcs = hotspots.ByPackage(profiles[name].Hottest(r.Hot.Percent))
	}
	return nil
}

// shown shortens a path for messages.
func (w *Workspace) shown(name string) string {
	if rel, err := filepath.Rel(w.Cwd, name); err == nil && len(rel) < len(name) {
		return rel
	}
	return name
}

// respell writes dir through the same symbolic links as the root, which is how
// the go command writes the folders of packages.
func (w *Workspace) respell(dir string) string {
	realRoot, err1 := filepath.EvalSymlinks(w.Root)
	realDir, err2 := filepath.EvalSymlinks(dir)
	if rel, err := filepath.Rel(realRoot, realDir); errors.Join(err, err1, err2) == nil {
		if spelled, _ := filepath.EvalSymlinks(filepath.Join(w.Root, rel)); spelled == realDir {
			return filepath.Join(w.Root, rel)
		}
	}
	return dir
}
