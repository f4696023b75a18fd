package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/hotspots"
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

// ReadPolicy reads a policy and its baseline, but not its profiles. With no
// file, it returns a policy without rules.
func (w *Workspace) ReadPolicy(file string) (*policy.Policy, error) {
	p := &policy.Policy{Dir: w.Root}
	if file != "" {
		data, err := readLimited(file)
		if err != nil {
			return nil, fmt.Errorf("reading the policy: %w", err)
		}
		if p, err = policy.Parse(w.shown(file), data); err != nil {
			return nil, err
		}
		p.Dir = w.respell(filepath.Dir(file))
		w.placePatterns(p)
	}
	data, err := readLimited(p.BaselineFile())
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w", err)
	}
	p.Baseline, err = policy.ParseBaseline(w.shown(p.BaselineFile()), data)
	return p, err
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
				return &policy.FileError{File: p.File, Line: r.Hot.Line, Message: err.Error()}
			}
		}
		r.Hot.Funcs = hotspots.ByPackage(profiles[name].Hottest(r.Hot.Percent))
	}
	return nil
}

// readLimited stops one byte past the limit, for the parser to refuse.
func readLimited(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, policy.MaxFileSize+1))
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
