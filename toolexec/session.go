package toolexec

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/policy"
)

// A session is what every compile of a gated build has in common.
type session struct {
	workspace *workspace.Workspace
	gate      *check.Gate
	survey
}

// A survey is the part of a session that is slow to work out. The first compile
// leaves it in the go command's temporary folder for the others.
type survey struct {
	// FollowCalls says that a check reads the code of callees, so that any package may lie below a root.
	FollowCalls bool
	// Hot holds Hot.Funcs for each rule.
	Hot []map[string][]string
	// Digest is that of the policy as the first compile saw it.
	Digest [sha256.Size]byte
}

// openSession reads the policy. workDir is empty where there is no such folder.
func openSession(opts Options, workDir string) (*session, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := new(session)
	if s.workspace, err = workspace.Find(cwd); err != nil {
		return nil, err
	}
	file := s.workspace.PolicyFile(opts.Policy)
	if file == "" {
		return nil, fmt.Errorf("no %s in %s or above it in the module: run gcgate init, or make an empty one to gate on directives alone", policy.FileName, cwd)
	}
	if s.gate, err = s.workspace.ReadGate(file); err != nil {
		return nil, err
	}
	if err := errors.Join(s.gate.NeedsNoTags(), s.loadSurvey(workDir)); err != nil {
		return nil, err
	}
	return s, s.checkUnchanged(file, workDir)
}

func (s *session) loadSurvey(workDir string) (err error) {
	name := filepath.Join(workDir, "gcgate-survey.json")
	if workDir != "" {
		if data, err := os.ReadFile(name); err == nil && json.Unmarshal(data, &s.survey) == nil {
			for i, r := range s.gate.Rules {
				if r.Hot != nil && i < len(s.Hot) {
					r.Hot.Funcs = s.Hot[i]
				}
			}
			// This also sees a deleted file, and needs no times from the file system.
			if s.Digest != s.gate.Digest() {
				return changedError(s.gate.File)
			}
			return nil
		}
	}
	if err := workspace.ReadProfiles(s.gate.Policy); err != nil {
		return err
	}
	s.survey = survey{s.gate.FollowsCalls(), make([]map[string][]string, len(s.gate.Rules)), s.gate.Digest()}
	for i, r := range s.gate.Rules {
		if r.Hot != nil {
			s.Hot[i] = r.Hot.Funcs
		}
	}
	if !s.FollowCalls {
		if s.FollowCalls, err = s.workspace.MayFollowCalls(); err != nil {
			return err
		}
	}
	if workDir == "" {
		return nil
	}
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
func (s *session) checkUnchanged(file, workDir string) error {
	started, ok := createdAt(workDir)
	if !ok {
		return nil
	}
	inputs := []string{file, baseline.File(s.gate.Policy)}
	for _, r := range s.gate.Rules {
		if r.Hot != nil {
			inputs = append(inputs, workspace.Abs(s.gate.Dir, r.Hot.Profile))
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

// report prints the findings, and fails if they break the policy.
func (s *session) report(result *check.Result, stderr io.Writer) error {
	if err := format.Findings(stderr, result, format.Options{Cwd: s.workspace.Cwd}); err != nil {
		return err
	}
	if result.Failed() {
		return errBroken
	}
	return nil
}
