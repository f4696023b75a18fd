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

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A session is what every compile of a gated build has in common.
type session struct {
	workspace *workspace.Workspace
	gates     check.Gates
	survey
}

// A survey is the part of a session that is slow to work out. The first compile
// leaves it in the go command's temporary folder for the others.
type survey struct {
	// Policies are the workspace's PolicyFiles.
	Policies []string
	// FollowCalls says that a check reads the code of callees, so that any package may lie below a root.
	FollowCalls bool
	// Hot holds Hot.Funcs for each rule that has hot.
	Hot []map[string][]string
	// Digests are those of the policies as the first compile saw them.
	Digests [][sha256.Size]byte
}

// openSession reads the policies. workDir is empty where there is no such folder.
func openSession(opts Options, workDir string) (*session, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := new(session)
	if s.workspace, err = workspace.Find(cwd); err != nil {
		return nil, err
	}
	surveyFile := filepath.Join(workDir, "gcgate-survey.json")
	if data, unread := os.ReadFile(surveyFile); workDir != "" && unread == nil && json.Unmarshal(data, &s.survey) == nil {
		err = s.followSurvey()
	} else if err = s.takeSurvey(opts.Policy); err == nil && workDir != "" {
		err = s.leaveSurvey(surveyFile)
	}
	if err != nil {
		return nil, err
	}
	return s, s.checkUnchanged(workDir)
}

func (s *session) takeSurvey(policyFlag string) (err error) {
	if s.Policies, err = s.workspace.PolicyFiles(policyFlag); err != nil {
		return err
	} else if slices.Equal(s.Policies, []string{""}) {
		return fmt.Errorf("no %s in %s or below it: run gcgate init, or make an empty one to gate on directives alone", policy.FileName, s.workspace.Root)
	}
	if s.gates, err = s.workspace.ReadGates(s.Policies); err != nil {
		return err
	}
	for _, g := range s.gates {
		if err := errors.Join(g.NeedsNoTags(), workspace.ReadProfiles(g.Policy)); err != nil {
			return err
		}
		for _, hot := range hotOf(g) {
			s.Hot = append(s.Hot, hot.Funcs)
		}
		s.Digests = append(s.Digests, check.Gates{g}.Digest())
	}
	if s.FollowCalls = s.gates.FollowsCalls(); !s.FollowCalls {
		s.FollowCalls, err = s.workspace.MayFollowCalls()
	}
	return err
}

func (s *session) followSurvey() (err error) {
	for _, name := range s.Policies {
		if _, err := os.Stat(name); name != "" && errors.Is(err, fs.ErrNotExist) {
			return changedError(name)
		}
	}
	if s.gates, err = s.workspace.ReadGates(s.Policies); err != nil {
		return err
	}
	funcs := s.Hot
	for i, g := range s.gates {
		for _, hot := range hotOf(g) {
			if len(funcs) > 0 {
				hot.Funcs, funcs = funcs[0], funcs[1:]
			}
		}
		// This also sees a deleted baseline, and needs no times from the file system.
		if s.Digests[i] != (check.Gates{g}).Digest() {
			return changedError(cmp.Or(g.File, baseline.File(g.Policy)))
		}
	}
	return nil
}

func hotOf(g *check.Gate) (hot []*policy.Hot) {
	for _, r := range g.Rules {
		if r.Hot != nil {
			hot = append(hot, r.Hot)
		}
	}
	return hot
}

func (s *session) leaveSurvey(name string) error {
	data, err := json.Marshal(s.survey)
	if err != nil {
		return err
	}
	// One compile writes it, and one that reads half of it does the work again.
	// Renaming a whole file into place fails on Windows while another has it open.
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// checkUnchanged refuses a policy that is newer than the build. The cache key
// was made from the old one, so a verdict by the new one would be filed wrongly.
// The go command makes its folder before it asks for that key.
func (s *session) checkUnchanged(workDir string) error {
	started, ok := createdAt(workDir)
	if !ok {
		return nil
	}
	inputs := slices.Clone(s.Policies)
	for _, g := range s.gates {
		inputs = append(inputs, baseline.File(g.Policy))
		for _, hot := range hotOf(g) {
			inputs = append(inputs, workspace.Abs(g.Dir, hot.Profile))
		}
	}
	for _, name := range inputs {
		// A time in the future comes from another machine's clock.
		if changed, ok := changedAt(name); ok && changed.After(started) && !changed.After(time.Now()) {
			return changedError(name)
		}
	}
	return nil
}

func changedError(name string) error {
	return fmt.Errorf("%s changed during the build: build again", name)
}

func (s *session) catalog(ctx context.Context) *workspace.Catalog {
	return s.workspace.Catalog(ctx, os.Getenv("GOROOT"), nil)
}

// report prints the findings, and fails if they break the policy.
func (s *session) report(result *finding.Result, stderr io.Writer) error {
	if err := format.Findings(stderr, result, format.Options{Cwd: s.workspace.Cwd}); err != nil {
		return err
	}
	if result.Failed() {
		return errBroken
	}
	return nil
}
