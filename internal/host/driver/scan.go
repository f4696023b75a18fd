package driver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/source"
)

// A scan is what a look at a package's bytes has found.
type scan struct {
	directives, noalloc bool
	// excluded counts the directives in files that are not part of the build.
	excluded int
}

func (s *Session) readOverlay() error {
	name := s.flags.last("overlay")
	if name == "" {
		return nil
	}
	var file struct{ Replace map[string]string }
	data, err := os.ReadFile(workspace.Abs(s.Workspace.Cwd, name))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return fmt.Errorf("reading the overlay: %w", err)
	}
	for from, to := range file.Replace {
		s.overlay[workspace.Abs(s.Workspace.Cwd, from)] = workspace.Abs(s.Workspace.Cwd, to)
	}
	return nil
}

// SourceFile returns where the contents of the absolute path name are, given -overlay.
func (s *Session) SourceFile(name string) string {
	if replacement, ok := s.overlay[name]; ok {
		return replacement
	}
	return name
}

// scanAll looks for directives in the packages whose directives count.
func (s *Session) scanAll(packages []*Package) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	for _, p := range packages {
		if !p.Main && !p.Named {
			continue
		}
		group.Go(func() error {
			buf := buffers.Get().(*bytes.Buffer)
			defer buffers.Put(buf)
			return s.scanPackage(p, buf)
		})
	}
	return group.Wait()
}

func (s *Session) scanPackage(p *Package, buf *bytes.Buffer) error {
	read := func(name string) error {
		f, err := os.Open(s.SourceFile(workspace.Abs(p.Dir, name)))
		if buf.Reset(); err != nil {
			return err
		}
		defer f.Close()
		_, err = buf.ReadFrom(f)
		return err
	}
	l := &p.listed
	for _, name := range slices.Concat(l.GoFiles, l.CgoFiles) {
		if err := read(name); err != nil {
			return err
		}
		if source.MentionsDirective(buf.Bytes()) {
			p.scan.directives = true
			p.scan.noalloc = p.scan.noalloc || source.MentionsNoalloc(buf.Bytes())
		}
	}
	p.Directives = p.scan.directives
	if p.ID != p.Path || !p.Named {
		return nil
	}
	excluded := l.IgnoredGoFiles
	if !s.opts.Test {
		excluded = slices.Concat(excluded, l.TestGoFiles, l.XTestGoFiles)
	}
	for _, name := range excluded {
		if read(name) == nil {
			p.scan.excluded += source.CountDirectives(buf.Bytes())
		}
	}
	return nil
}
