package driver

import (
	"bytes"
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

// ReadSource returns what the compiler read as the absolute path name.
func (s *Session) ReadSource(name string) ([]byte, error) { return os.ReadFile(s.sources.onDisk(name)) }

// file returns the one source.File for a path, so that it is parsed at most once.
func (s *sources) file(name string) *source.File {
	f, _ := s.files.LoadOrStore(name, source.NewFile(name, func() ([]byte, error) { return os.ReadFile(s.onDisk(name)) }))
	return f.(*source.File)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// mentionsDirective reports whether a file may have a directive. It reads every file
// of the main modules, and few have one, so it reuses its buffers and keeps no text.
func (s *sources) mentionsDirective(name string) (bool, error) {
	if mentions, known := s.mentions.Load(name); known {
		return mentions.(bool), nil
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
	mentions := source.MentionsDirective(buf.Bytes())
	s.mentions.Store(name, mentions)
	return mentions, nil
}

// parseAhead parses the files that the checks will need, while the go command
// runs, which leaves most cores idle. It starts with the packages that a rule
// covers whole, goes on to the files with directives, and stops when ctx ends.
//
// It ignores errors: whoever needs a file reads it again, and reports them.
func (s *sources) parseAhead(ctx context.Context, w *workspace.Workspace, gates judge.Gates) {
	parse := func(wanted func(dir, name string) bool) {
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
