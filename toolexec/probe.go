package toolexec

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/internal/buildid"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
)

// probe answers "compile -V=full". The go command asks once per build, cached
// or not, which makes this the place for the faults that no one package shows.
func probe(ctx context.Context, opts Options, argv []string, stdout, stderr io.Writer) error {
	var line strings.Builder
	answered := make(chan error, 1)
	go func() { answered <- compiler.Run(ctx, argv, &line, stderr) }()
	key, err := cacheKey(ctx, opts, stderr)
	if toolErr := <-answered; toolErr != nil {
		return toolErr
	} else if err != nil {
		return err
	}
	// A devel toolchain is known by the last field alone, so that must cover the rest.
	real := strings.TrimSpace(line.String())
	_, err = fmt.Fprintf(stdout, "%s buildID=gcgate-%.16x\n", real, sha256.Sum256(append(key, real...)))
	return err
}

// cacheKey returns all that a verdict depends on, besides the package itself.
func cacheKey(ctx context.Context, opts Options, stderr io.Writer) ([]byte, error) {
	s, err := openSession(opts, "")
	if err != nil {
		return nil, err
	}
	result, err := s.gates.Judge(&program.Build{}, s.catalog(ctx))
	if err != nil {
		return nil, err
	}
	if result.Failed() {
		return nil, s.report(result, stderr)
	}
	self, err := buildid.Self()
	key := fmt.Appendf(nil, "%s %x %v %v", self, s.gates.Digest(), s.FollowCalls, opts.SkipDebugBuilds)
	for _, m := range s.workspace.Modules {
		rel, _ := filepath.Rel(s.gates[0].Dir, m.Dir)
		key = fmt.Appendf(key, " %q %q", m.Path, filepath.ToSlash(rel))
	}
	// Nothing may come from the cache where only a compile can write a facts file,
	// or leave an archive where the wrapper will find it.
	if opts.FactsDir != "" || s.FollowCalls && os.Getenv("GOCACHEPROG") != "" {
		key = fmt.Appendf(key, " %x", rand.Uint64())
	}
	if opts.FactsDir != "" && err == nil {
		dir := workspace.Abs(s.workspace.Cwd, opts.FactsDir)
		if err = os.MkdirAll(dir, 0o777); err == nil {
			err = factsfile.Prune(dir, s.workspace.Gone)
		}
	}
	return key, err
}
