package driver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// sources are the Go files that a session has looked at. Variants of a package
// share theirs. It is safe for concurrent use.
type sources struct {
	overlay map[string]string

	mu       sync.Mutex
	files    map[string]*source.File
	mentions map[string]bool
}

func (s *sources) readOverlay(cwd, name string) error {
	s.overlay, s.files, s.mentions = map[string]string{}, map[string]*source.File{}, map[string]bool{}
	if name == "" {
		return nil
	}
	var file struct{ Replace map[string]string }
	data, err := os.ReadFile(workspace.Abs(cwd, name))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return fmt.Errorf("reading the overlay: %w", err)
	}
	for from, to := range file.Replace {
		s.overlay[workspace.Abs(cwd, from)] = workspace.Abs(cwd, to)
	}
	return nil
}

// onDisk returns where the contents of the absolute path name are, given -overlay.
func (s *sources) onDisk(name string) string { return cmp.Or(s.overlay[name], name) }

// ReadSource returns what the compiler read as the absolute path name.
func (s *Session) ReadSource(name string) ([]byte, error) { return os.ReadFile(s.sources.onDisk(name)) }

func (s *sources) file(name string) *source.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files[name] == nil {
		s.files[name] = source.NewFile(name, func() ([]byte, error) { return os.ReadFile(s.onDisk(name)) })
	}
	return s.files[name]
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// mentionsDirective keeps no text, since few files have a directive.
func (s *sources) mentionsDirective(name string) (bool, error) {
	s.mu.Lock()
	mentions, known := s.mentions[name]
	s.mu.Unlock()
	if known {
		return mentions, nil
	}
	f, err := os.Open(s.onDisk(name))
	if err != nil {
		return false, err
	}
	defer f.Close()
	buf := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buf)
	buf.Reset()
	if _, err := buf.ReadFrom(f); err != nil {
		return false, err
	}
	mentions = source.MentionsDirective(buf.Bytes())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mentions[name] = mentions
	return mentions, nil
}

// parseAhead parses what the judge will, until ctx ends: first the packages that a
// rule covers whole, then the files with directives. Much of the go command's
// time is spent on one core.
func (s *sources) parseAhead(ctx context.Context, w *workspace.Workspace, gates check.Gates) {
	parse := func(wanted func(dir, name string) bool) {
		// Whoever needs a file reads it again, and reports what is wrong.
		_, _ = w.AnyPackage(func(dir string, files []string) bool {
			for _, name := range files {
				if ctx.Err() == nil && wanted(dir, name) && !strings.HasSuffix(name, "_test.go") {
					_, _ = s.file(name).Parse()
				}
			}
			return ctx.Err() != nil
		})
	}
	for _, g := range gates {
		if whole := slices.DeleteFunc(slices.Clone(g.Rules), func(r *policy.Rule) bool { return r.Funcs != nil }); len(whole) > 0 {
			p := &policy.Policy{Dir: g.Dir, Rules: whole}
			parse(func(dir, _ string) bool { return p.Covers(policy.Package{Dir: dir, Main: true}) })
		}
	}
	parse(func(_, name string) bool {
		mentions, _ := s.mentionsDirective(name)
		return mentions
	})
}
