package driver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/policy"
	"github.com/gcgate/gcgate/toolexec"
)

// A plan says, by import path, which packages are captured.
type plan map[string]planned

type planned struct {
	Depth     facts.Depth
	UserFlags string
	// SpareDir is set where the capture is deeper than is needed now. It is kept
	// until that folder changes, since dropping it would recompile the importers.
	SpareDir string `json:",omitempty"`
}

func (p plan) paths() []string { return slices.Sorted(maps.Keys(p)) }

// needs returns what the policy and the source ask to be captured.
func (s *Session) needs(packages []*Package) plan {
	need := plan{}
	var below func(*Package)
	seen := map[*Package]bool{}
	below = func(p *Package) {
		for _, dep := range p.imports {
			if !seen[dep] && dep.Path != "runtime" { // The runtime is known by table.
				seen[dep] = true
				s.require(need, dep, facts.DepthCode)
				below(dep)
			}
		}
	}
	for _, p := range packages {
		if p.Directives || s.Policy.Covers(p.Unit) || p.Named && s.opts.CaptureNamed {
			s.require(need, p, facts.DepthFull)
		}
		if p.scan.noalloc || s.Policy.FollowsCalls(p.Unit) || p.Named && s.opts.FollowCalls {
			below(p)
		}
	}
	return need
}

func (s *Session) require(need plan, p *Package, depth facts.Depth) {
	if path := p.planPath(); p.compiled() && need[path].Depth < depth {
		need[path] = planned{Depth: depth, UserFlags: s.flags.gcflagsFor(p, s.Workspace.Cwd)}
	}
}

// screen adds the packages whose plain object files do not settle the demands of their imports.
func (s *Session) screen(need plan, packages []*Package, demands *policy.Demands) error {
	exposed := map[*Package]bool{}
	picked := make([]bool, len(packages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// go list puts a package after its imports.
	for i, p := range packages {
		exposed[p] = slices.ContainsFunc(p.imports, func(dep *Package) bool {
			return exposed[dep] || slices.Contains(demands.Packages, dep.LinkPath)
		})
		if exposed[p] && p.listed.Export != "" && need[p.planPath()].Depth < facts.DepthFull {
			group.Go(func() (err error) {
				picked[i], err = toolexec.NeedsCapture(p.listed.Export, p.Unit, demands)
				return err
			})
		}
	}
	err := group.Wait()
	for i, p := range packages {
		if picked[i] {
			s.require(need, p, facts.DepthFull)
		}
	}
	return err
}

// extend makes p meet need, and reports whether the build must be run again.
func (s *Session) extend(p, need plan, packages []*Package) (changed bool) {
	for _, pkg := range packages {
		path := pkg.planPath()
		old, planned := p[path]
		if !planned && need[path].Depth == facts.DepthNone || pkg.ID != path && pkg.Path != path {
			continue
		}
		next := need[path]
		if next.Depth < old.Depth {
			next.Depth, next.UserFlags, next.SpareDir = old.Depth, s.flags.gcflagsFor(pkg, s.Workspace.Cwd), pkg.Dir
		}
		p[path] = next
		changed = changed || next.Depth != old.Depth || next.UserFlags != old.UserFlags
	}
	for path, entry := range need {
		if _, ok := p[path]; !ok {
			p[path], changed = entry, true
		}
	}
	return changed
}

// The last plan is remembered, so that a warm check runs the go command once.
// It is only a first guess: every run checks it, and no verdict depends on it.

func (s *Session) planFile() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	key := fmt.Appendf(nil, "%q %q %q %q %v %v %v %q %q", s.Workspace.Cwd, s.Policy.File, s.opts.Patterns, s.flags.all,
		s.opts.Test, s.opts.CaptureNamed, s.opts.FollowCalls, os.Getenv("GOOS"), os.Getenv("GOARCH"))
	return filepath.Join(dir, "gcgate", fmt.Sprintf("plan-%.12x", sha256.Sum256(key)))
}

// within returns the part of p that is about packages.
func (p plan) within(packages []*Package) plan {
	part := plan{}
	for _, pkg := range packages {
		if entry, ok := p[pkg.planPath()]; ok {
			part[pkg.planPath()] = entry
		}
	}
	return part
}

// seal puts a checksum before a plan. Its text goes into the go command's flags,
// where a damaged path or flag would fail the build before it could be checked.
func seal(file string, data []byte) []byte {
	return fmt.Appendf(nil, "%08x %s", crc32.ChecksumIEEE(append([]byte(filepath.Base(file)), data...)), data)
}

func recallPlan(file string) plan {
	var p plan
	info, err := os.Stat(file)
	sealed, _ := os.ReadFile(file)
	_, data, _ := bytes.Cut(sealed, []byte(" "))
	if err != nil || !bytes.Equal(sealed, seal(file, data)) || json.Unmarshal(data, &p) != nil {
		return nil
	}
	maps.DeleteFunc(p, func(_ string, entry planned) bool {
		return entry.Depth <= facts.DepthNone || entry.Depth > facts.DepthFull || entry.SpareDir != "" && editedSince(entry.SpareDir, info.ModTime())
	})
	return p
}

func editedSince(dir string, since time.Time) bool {
	entries, err := os.ReadDir(dir)
	return err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		info, err := e.Info()
		return filepath.Ext(e.Name()) == ".go" && (err != nil || info.ModTime().After(since))
	})
}

// rememberPlan ignores errors: without it the next run is only slower.
func rememberPlan(file string, p plan) {
	data, err := json.Marshal(p)
	data = seal(file, data)
	if old, _ := os.ReadFile(file); file == "" || err != nil || string(old) == string(data) {
		return
	}
	dir := filepath.Dir(file)
	_ = os.MkdirAll(dir, 0o777)
	_ = atomicfile.Write(file, data)
	const keep = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "plan-") && time.Since(info.ModTime()) > keep {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}
