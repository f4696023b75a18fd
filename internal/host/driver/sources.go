package driver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/source"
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

// readAhead parses the files with directives until it is stopped. Much of the go
// command's time is spent on one core.
func (s *sources) readAhead(w *workspace.Workspace) (stop func()) {
	var stopped atomic.Bool
	go w.AnyPackage(func(_ string, files []string) bool { //nolint:errcheck // Whoever needs a file reads it again.
		for _, name := range files {
			if mentions, _ := s.mentionsDirective(name); mentions && !strings.HasSuffix(name, "_test.go") {
				_, _ = s.file(name).Parse()
			}
		}
		return stopped.Load()
	})
	return func() { stopped.Store(true) }
}
