package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/hotspots"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// PolicyEnv names the variable that holds the path of the policy.
const PolicyEnv = "GCGATE_POLICY"

// namedPolicy returns the policy that flag or else $GCGATE_POLICY names, or "".
func (w *Workspace) namedPolicy(flag string) string {
	if name := cmp.Or(flag, os.Getenv(PolicyEnv)); name != "" {
		return host.Abs(w.Cwd, name)
	}
	return ""
}

// PolicyFile returns the policy that is named, else the nearest one up to the root, else "".
func (w *Workspace) PolicyFile(flag string) string {
	return cmp.Or(w.namedPolicy(flag), nearest(w.Cwd, w.Root, policy.FileName))
}

// PolicyFiles returns the policy that is named, or else all those of the workspace,
// outermost first. The list then starts with "" if the root has none, since the
// directives outside every policy's tree still have a baseline there.
func (w *Workspace) PolicyFiles(flag string) ([]string, error) {
	if name := w.namedPolicy(flag); name != "" {
		return []string{name}, nil
	}
	folders, err := w.Folders()
	var dirs []string
	for _, f := range folders {
		// The file system decides, further down, whether letter case matters.
		if slices.ContainsFunc(f.entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), policy.FileName) }) {
			dirs = append(dirs, f.Dir)
		}
	}
	// A policy can also stand between the root and a module, or the folder of the run.
	for _, dir := range append([]string{w.Cwd}, w.moduleDirs...) {
		for rel, below := host.Within(w.Root, dir); below && rel != "."; rel = filepath.Dir(rel) {
			dirs = append(dirs, filepath.Join(w.Root, rel))
		}
	}
	// With GOWORK, or in a module that go.work uses from elsewhere, the run is not below the root.
	if name := w.PolicyFile(""); name != "" {
		dirs = append(dirs, filepath.Dir(name))
	}
	slices.Sort(dirs)
	files := []string{nearest(w.Root, w.Root, policy.FileName)}
	for _, dir := range slices.Compact(dirs) {
		if name := filepath.Join(dir, policy.FileName); dir != w.Root && isFile(name) {
			files = append(files, name)
		}
	}
	return files, err
}

// ReadGates reads the result of PolicyFiles, with the baselines but not the profiles.
func (w *Workspace) ReadGates(files []string) (judge.Gates, error) {
	gates, errs := make(judge.Gates, len(files)), make([]error, len(files))
	for i, file := range files {
		gates[i], errs[i] = w.readGate(file)
	}
	return gates, errors.Join(errs...)
}

// readGate reads a policy and its baseline. For the file "" it returns a policy
// with no rules, which has the baseline at the root.
func (w *Workspace) readGate(file string) (*judge.Gate, error) {
	g := &judge.Gate{Policy: &policy.Policy{Dir: w.Root}, Declares: w.declares()}
	if file != "" {
		data, err := textfile.Read(file)
		if err != nil {
			return nil, fmt.Errorf("reading the policy: %w", err)
		}
		if g.Policy, err = policy.Parse(w.shown(file), data, checks.Grammar()); err != nil {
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
				// A folder that no pattern can name, such as one with a comma, is matched by its import path alone.
				if folders, err := policy.NewPattern("./"+finding.Relative(p.Dir, dir), pattern.Line); err == nil {
					r.Packages[i].Folders = append(r.Packages[i].Folders, folders)
				}
			}
		}
	}
}

// ProfileSource returns the packages of the main modules, to which a profile is matched.
func (w *Workspace) ProfileSource() (src hotspots.Source, err error) {
	folders, err := w.Folders()
	for _, folder := range folders {
		pkg := hotspots.Package{}
		// Of two modules that hold the folder, it is the inner one's.
		for _, m := range w.Modules {
			rel, inside := host.Within(m.Dir, folder.Dir)
			if inside && (pkg.Path == "" || len(rel) < len(pkg.Folder) || rel == ".") {
				pkg.Path, _ = m.importPath(folder.Dir)
				pkg.Folder = filepath.ToSlash(rel)
			}
		}
		for _, name := range folder.GoFiles {
			pkg.Files = append(pkg.Files, source.NewFile(name, func() ([]byte, error) { return os.ReadFile(name) }))
		}
		src.Packages = append(src.Packages, pkg)
	}
	return src, err
}

// ReadProfiles fills in the functions of p's hot rules. It asks for the source only if there is such a rule.
func ReadProfiles(p *policy.Policy, getSource func() (hotspots.Source, error)) error {
	profiles := map[string]*hotspots.Profile{}
	for _, r := range p.Rules {
		if r.Hot == nil {
			continue
		}
		name := host.Abs(p.Dir, r.Hot.Profile)
		if profiles[name] == nil {
			var err error
			if profiles[name], err = hotspots.Read(name); err != nil {
				return textfile.Errorf(p.File, r.Hot.Line, "%v", err)
			}
		}
		src, err := getSource()
		if err != nil {
			return err
		}
		r.Hot.Funcs = profiles[name].HotIn(src, r.Hot.Percent)
	}
	return nil
}

// shown shortens a path for messages.
func (w *Workspace) shown(name string) string {
	if rel := finding.Relative(w.Cwd, name); len(rel) < len(name) {
		return rel
	}
	return name
}

// respell writes dir through the same symbolic links as the root, which is how the
// go command writes the folders of packages. If the root is /link, which leads to
// /real, then /real/sub becomes /link/sub. It returns dir if there is no such path.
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

// declares returns the Declares of a gate. It reads the main modules from disk, and knows of no other.
func (w *Workspace) declares() func(baseline.Func) (declared, known bool) {
	catalog := w.Catalog(context.Background(), "", nil)
	return func(fn baseline.Func) (declared, known bool) {
		// An external test is in the folder of the package that it tests.
		dirs := append(w.dirsOf(fn.Package), w.dirsOf(strings.TrimSuffix(fn.Package, "_test"))...)
		for _, dir := range dirs {
			if !w.IsMain(fn.Package, dir) {
				return false, false
			}
			if host.Declares(catalog, policy.Package{Dir: dir}, fn.Name) {
				return true, true
			}
		}
		return false, len(dirs) > 0
	}
}
