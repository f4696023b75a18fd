package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// sources are the Go files that a session has looked at. Variants of a package
// share theirs. It is safe for concurrent use.
type sources struct {
	// overlay is the user's -overlay, with absolute paths.
	overlay map[string]string
	// watch refuses a file that may not be what the go command has read.
	watch host.Watch
	// files holds a *source.File, and mentions a bool, by absolute path.
	files, mentions sync.Map
}

// readOverlay reads the file that the user's -overlay names, if any.
func (s *sources) readOverlay(cwd, name string) error {
	s.overlay = map[string]string{}
	if name == "" {
		return nil
	}
	var file host.Overlay
	if err := host.ReadJSON(host.Abs(cwd, name), &file); err != nil {
		return fmt.Errorf("reading the overlay: %w", err)
	}
	for from, to := range file.Replace {
		s.overlay[host.Abs(cwd, from)] = host.Abs(cwd, to)
	}
	return nil
}

// onDisk returns where the contents of the absolute path name are, given -overlay.
func (s *sources) onDisk(name string) string { return cmp.Or(s.overlay[name], name) }

// checkUnchanged fails if a file of p was edited during the run. What has been read
// of it, and any evidence, could then be of other source than its archive.
func (s *sources) checkUnchanged(p *Package) error {
	for _, name := range p.listed.files() {
		if err := s.watch.Check(s.onDisk(name)); err != nil {
			return err
		}
	}
	return nil
}

// ReadSource returns what the compiler read as the absolute path name.
func (s *Session) ReadSource(name string) ([]byte, error) {
	return s.sources.watch.ReadFile(s.sources.onDisk(name))
}

// file returns the one source.File for a path, so that it is parsed at most once.
func (s *sources) file(name string) *source.File {
	f, _ := s.files.LoadOrStore(name, source.NewFile(name, func() ([]byte, error) { return s.watch.ReadFile(s.onDisk(name)) }))
	return f.(*source.File)
}

// mentionsDirective reports whether a file may have a directive. It is asked of
// every file of the main modules, and few have one, so it keeps no text.
func (s *sources) mentionsDirective(name string) (bool, error) {
	if mentions, known := s.mentions.Load(name); known {
		return mentions.(bool), nil
	}
	src, err := os.ReadFile(s.onDisk(name))
	if err != nil {
		return false, err
	}
	mentions := source.MentionsDirective(src)
	s.mentions.Store(name, mentions)
	return mentions, nil
}

// parseAhead parses the files that the checks will need, while the go command
// runs, which leaves most cores idle. Those are the files with directives, and
// the packages that a rule covers whole. It stops when ctx ends.
//
// It ignores errors: whoever needs a file reads it again, and reports them.
func (s *sources) parseAhead(ctx context.Context, w *workspace.Workspace, gates judge.Gates) {
	folders, _ := w.Folders()
	for _, folder := range folders {
		whole := slices.ContainsFunc(gates, func(g *judge.Gate) bool {
			return slices.ContainsFunc(g.Rules, func(r *policy.Rule) bool {
				return r.Funcs == nil && r.Covers(policy.Package{Dir: folder.Dir, Main: true}, g.Dir)
			})
		})
		for _, name := range folder.GoFiles {
			if ctx.Err() != nil || strings.HasSuffix(name, "_test.go") {
				continue
			}
			if mentions, _ := s.mentionsDirective(name); mentions || whole {
				_, _ = s.file(name).Parse()
			}
		}
	}
}
