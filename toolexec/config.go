package toolexec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/policy"
)

// A buildConfig is what all the compiles of a gated build have in common.
type buildConfig struct {
	workspace *workspace.Workspace
	gates     judge.Gates
	// watch notices an edit since the go command started.
	watch host.Watch
	savedConfig
}

// A savedConfig is the part of a buildConfig that is slow to work out, since that
// takes a walk of the modules and the reading of profiles. The first compile saves
// it in the go command's temporary folder for the others.
type savedConfig struct {
	// Policies are the workspace's PolicyFiles.
	Policies []string
	// FollowCalls says that some check reads the code of callees, which may be in any package.
	FollowCalls bool
	// Hot holds Hot.Funcs for each rule that has hot.
	Hot []map[string][]string
	// Digests are those of the policies as the first compile saw them.
	Digests [][sha256.Size]byte
}

// loadConfig reads the policies. workDir is the go command's temporary folder, or "" if it is not known.
func loadConfig(opts Options, workDir string) (*buildConfig, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	c := &buildConfig{watch: host.Watch{Started: time.Now(), Generated: []string{workDir, os.Getenv("GOMODCACHE")}}}
	if c.workspace, err = workspace.Find(cwd, ""); err != nil {
		return nil, err
	}
	if workDir == "" {
		return c, c.compute(opts.Policy)
	}
	// If the file is missing, or another compile has written only half of it, the work is done again.
	name := filepath.Join(workDir, "gcgate-config.json")
	// The go command makes workDir before it asks for the cache key, or hashes any file.
	c.watch.Started = host.Created(workDir, name)
	c.workspace.ReadFile = c.watch.ReadFile
	if host.ReadJSON(name, &c.savedConfig) == nil {
		err = c.restore()
	} else if err = c.compute(opts.Policy); err == nil {
		err = c.save(name)
	}
	if err != nil {
		return nil, err
	}
	return c, c.checkUnchanged()
}

// compute finds and reads the policies, and fills in the savedConfig.
func (c *buildConfig) compute(policyFlag string) (err error) {
	if c.Policies, err = c.workspace.PolicyFiles(policyFlag); err != nil {
		return err
	}
	if slices.Equal(c.Policies, []string{""}) {
		return fmt.Errorf("no %s in %s or below it: run gcgate init, or make an empty one to gate on directives alone", policy.FileName, c.workspace.Root)
	}
	if c.gates, err = c.workspace.ReadGates(c.Policies); err != nil {
		return err
	}
	for _, g := range c.gates {
		if err := errors.Join(g.NeedsNoTags(), workspace.ReadProfiles(g.Policy, c.workspace.ProfileSource)); err != nil {
			return err
		}
		for _, hot := range hotOf(g) {
			c.Hot = append(c.Hot, hot.Funcs)
		}
		c.Digests = append(c.Digests, judge.Gates{g}.Digest())
	}
	c.FollowCalls = c.gates.FollowsCalls()
	if !c.FollowCalls {
		c.FollowCalls, err = c.workspace.MayFollowCalls()
	}
	return err
}

// save writes the savedConfig, if this is the first compile to get here. Renaming a
// finished file into place would fail on Windows while another compile has it open.
func (c *buildConfig) save(name string) error {
	data, err := json.Marshal(c.savedConfig)
	if err == nil {
		err = atomicfile.Create(name, data)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// restore reads the policies that the savedConfig names, and fails if they are not as the first compile saw them.
func (c *buildConfig) restore() (err error) {
	for _, name := range c.Policies {
		if _, err := os.Stat(name); name != "" && errors.Is(err, fs.ErrNotExist) {
			return host.ChangedError(name)
		}
	}
	if c.gates, err = c.workspace.ReadGates(c.Policies); err != nil {
		return err
	}
	funcs := c.Hot
	for i, g := range c.gates {
		for _, hot := range hotOf(g) {
			if len(funcs) > 0 {
				hot.Funcs = funcs[0]
				funcs = funcs[1:]
			}
		}
		// Unlike checkUnchanged, this sees a deleted baseline, and needs no times from the file system.
		if c.Digests[i] != (judge.Gates{g}).Digest() {
			return host.ChangedError(cmp.Or(g.File, baseline.File(g.Policy)))
		}
	}
	return nil
}

// hotOf returns the hot of each rule that has one, in the order of savedConfig.Hot.
func hotOf(g *judge.Gate) (hot []*policy.Hot) {
	for _, r := range g.Rules {
		if r.Hot != nil {
			hot = append(hot, r.Hot)
		}
	}
	return hot
}

// checkUnchanged fails if a policy, baseline or profile was edited after the build
// started. The cache key was made from the old one, so a verdict by the new one
// would be cached under the wrong key.
func (c *buildConfig) checkUnchanged() error {
	inputs := slices.Clone(c.Policies)
	for _, g := range c.gates {
		inputs = append(inputs, baseline.File(g.Policy))
		for _, hot := range hotOf(g) {
			inputs = append(inputs, host.Abs(g.Dir, hot.Profile))
		}
	}
	return c.watch.Check(inputs...)
}

// root is the folder at which the paths in a manifest start. The cache key says where
// each main module lies from there, so they hold in every build that shares an archive.
func (c *buildConfig) root() string { return c.gates[0].Dir }

// catalog returns the catalog of the workspace. The go command sets GOROOT for its
// tools, but does not pass on its own flags, such as -modfile.
func (c *buildConfig) catalog(ctx context.Context) *workspace.Catalog {
	return c.workspace.Catalog(ctx, os.Getenv("GOROOT"), nil)
}

// report prints the findings, and fails if they break the policy.
func (c *buildConfig) report(result *finding.Result, stderr io.Writer) error {
	if err := format.Findings(stderr, result, format.Options{Cwd: c.workspace.Cwd}); err != nil {
		return err
	}
	if result.Failed() {
		return errFindings
	}
	return nil
}
