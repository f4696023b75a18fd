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

// A memo keeps evidence under the build ID of its archive, in the user's cache
// folder. One that is missing, damaged or unwritable costs only time.
type memo struct{ dir, self string }

func (s *Session) openMemo() (m memo, err error) {
	if dir, err := os.UserCacheDir(); err == nil {
		m.dir = filepath.Join(dir, "gcgate")
	}
	m.self, err = selfID()
	// Messages name the files of the standard library by their full paths.
	m.self += s.env.GOROOT
	return m, err
}

var selfID = sync.OnceValues(buildid.Self)

func (m memo) file(key string) string {
	return filepath.Join(m.dir, fmt.Sprintf("evidence-%.16x", sha256.Sum256(fmt.Appendln(nil, m.self, key))))
}

// get returns nil if nothing is kept.
func (m memo) get(key string) []byte {
	name := m.file(key)
	data, err := os.ReadFile(name)
	if m.dir == "" || err != nil {
		return nil
	}
	_ = os.Chtimes(name, time.Time{}, time.Now())
	return data
}

func (m memo) put(key string, data []byte) {
	if m.dir != "" && os.MkdirAll(m.dir, 0o777) == nil {
		_ = atomicfile.Write(m.file(key), data)
	}
}

// trim removes what has gone unused for as long as the go command keeps an archive.
func (m memo) trim() {
	const keep = 5 * 24 * time.Hour
	entries, _ := os.ReadDir(m.dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "evidence-") && time.Since(info.ModTime()) > keep {
			_ = os.Remove(filepath.Join(m.dir, e.Name()))
		}
	}
}
