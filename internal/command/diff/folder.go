package diff

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
)

// A Folder is the facts files of one build.
type Folder struct{ snapshot *snapshot }

// Read reads the folder dir. The files of w's packages get paths relative to
// w.Cwd, and those of other packages start with the import path.
func Read(w *workspace.Workspace, dir string) (Folder, error) {
	packages, err := readPackages(host.Abs(w.Cwd, dir))
	if err != nil {
		return Folder{}, err
	}
	return Folder{snapshotOfFacts(dir, packages, func(importPath string) string {
		if u := w.Locate(importPath); u != nil {
			return finding.Relative(w.Cwd, u.Dir)
		}
		return importPath
	})}, nil
}

// CompareFolders returns what changed from old to now.
func CompareFolders(old, now Folder, opts Options) (*Report, error) {
	for _, k := range siteKinds {
		if !k.kind.isInFacts() && slices.Contains(opts.FailOn, k.kind) {
			return nil, fmt.Errorf("facts files do not list %s: compare with a revision", k.many)
		}
	}
	return compareSnapshots(old.snapshot, now.snapshot, opts)
}

// readPackages reads the facts files in dir, and sets the ID of each.
func readPackages(dir string) (packages []*facts.Package, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.IsDir() || !strings.HasSuffix(e.Name(), ".json") || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		p, err := facts.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		p.ID = factsfile.ID(e.Name(), p)
		packages = append(packages, p)
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s has no facts files: gcgate facts -o DIR writes them", dir)
	}
	// A file that an earlier run left in the folder would be compared as if it were current.
	target := func(p *facts.Package) string { return p.Go + " " + p.GOOS + "/" + p.GOARCH }
	for _, p := range packages {
		if first := packages[0]; target(p) != target(first) {
			return nil, fmt.Errorf("%s mixes builds: %s is from %s, and %s from %s: write the facts into an empty folder", dir, first.ID, target(first), p.ID, target(p))
		}
	}
	slices.SortStableFunc(packages, func(a, b *facts.Package) int { return cmp.Compare(a.ID, b.ID) })
	return packages, nil
}
