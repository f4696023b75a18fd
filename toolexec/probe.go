package toolexec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/gcgate/gcgate/internal/buildid"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
)

// probe answers "compile -V=full", which the go command makes part of the cache key
// of every compile. It adds a digest of cacheKey to the real compiler's answer:
//
//	compile version go1.27.5 buildID=gcgate-0123456789abcdef0123456789abcdef
//
// The go command asks once per build, even if all packages are cached. So this is
// also the place to report errors that belong to no package, such as a misspelt name.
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
	c, err := loadConfig(opts, "")
	if err != nil {
		return nil, err
	}
	// Judging an empty build checks the names in the policy.
	catalog := c.catalog(ctx)
	result, err := c.gates.Judge(&program.Build{}, catalog)
	if err := cmp.Or(catalog.Err(), err); err != nil {
		return nil, err
	}
	if result.Failed() {
		return nil, c.report(result, stderr)
	}
	self, err := buildid.Self()
	if err != nil {
		return nil, err
	}
	absent, err := c.cachedAbsences(catalog, self)
	if err != nil {
		return nil, err
	}
	key := fmt.Appendf(nil, "%s %x %v %v %q", self, c.gates.Digest(), c.FollowCalls, opts.SkipDebugBuilds, absent)
	for _, m := range c.workspace.Modules {
		key = fmt.Appendf(key, " %q %q", m.Path, finding.Relative(c.root(), m.Dir))
	}
	// A random key has everything compiled again. Only a compile can write a facts
	// file. And under GOCACHEPROG, only a compile leaves its archive where findArchive looks.
	if opts.FactsDir != "" || c.FollowCalls && os.Getenv("GOCACHEPROG") != "" {
		key = fmt.Appendf(key, " %x", rand.Uint64())
	}
	if opts.FactsDir != "" {
		err = factsfile.Prepare(host.Abs(c.workspace.Cwd, opts.FactsDir), c.workspace.Gone)
	}
	return key, err
}
