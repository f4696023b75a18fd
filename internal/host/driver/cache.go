package driver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/buildid"
)

// An evidenceCache keeps the answers of package capture between runs, in the
// user's cache folder. Its keys start with the build ID of an archive, which
// covers the source, the flags and the compiler.
//
// Its methods report no errors. An entry that is missing, damaged or cannot be
// written costs one compile, and changes no result.
type evidenceCache struct {
	// dir is empty if the user has no cache folder.
	dir string
	// salt is part of every key.
	salt string
}

var selfID = sync.OnceValues(buildid.Self)

func (s *Session) openCache() (evidenceCache, error) {
	self, err := selfID()
	// Messages name the files of the standard library by their full paths.
	c := evidenceCache{salt: self + s.env.GOROOT}
	if dir, err := os.UserCacheDir(); err == nil {
		c.dir = filepath.Join(dir, "gcgate")
	}
	return c, err
}

func (c evidenceCache) file(key string) string {
	return filepath.Join(c.dir, fmt.Sprintf("evidence-%.16x", sha256.Sum256(fmt.Appendln(nil, c.salt, key))))
}

// get returns the entry for key, or nil. It marks the entry as used, for trim.
func (c evidenceCache) get(key string) []byte {
	data, err := os.ReadFile(c.file(key))
	if c.dir == "" || err != nil {
		return nil
	}
	_ = os.Chtimes(c.file(key), time.Time{}, time.Now())
	return data
}

func (c evidenceCache) put(key string, data []byte) {
	if c.dir != "" && os.MkdirAll(c.dir, 0o777) == nil {
		_ = atomicfile.Write(c.file(key), data)
	}
}

// trim removes the entries that have gone unused for as long as the go command keeps an archive.
func (c evidenceCache) trim() {
	const keep = 5 * 24 * time.Hour
	entries, _ := os.ReadDir(c.dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "evidence-") && time.Since(info.ModTime()) > keep {
			_ = os.Remove(filepath.Join(c.dir, e.Name()))
		}
	}
}
