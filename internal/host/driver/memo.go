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
	"github.com/gcgate/gcgate/internal/gc/output"
)

// A memo keeps evidence under the build ID of its archive, in the user's cache
// folder. One that is missing, damaged or unwritable costs only time.
type memo struct{ dir, self string }

func openMemo() (m memo, err error) {
	if dir, err := os.UserCacheDir(); err == nil {
		m.dir = filepath.Join(dir, "gcgate")
	}
	m.self, err = selfID()
	return m, err
}

var selfID = sync.OnceValues(buildid.Self)

func (m memo) file(buildID string, need output.Need) string {
	return filepath.Join(m.dir, fmt.Sprintf("evidence-%.16x", sha256.Sum256(fmt.Appendln(nil, m.self, buildID, need))))
}

// get returns no more than was asked for, so that no output depends on earlier runs.
func (m memo) get(buildID string, need output.Need) *output.Evidence {
	name := m.file(buildID, need)
	data, err := os.ReadFile(name)
	if m.dir == "" || err != nil {
		return nil
	}
	_ = os.Chtimes(name, time.Time{}, time.Now())
	evidence, _ := output.Decode(data)
	return evidence
}

func (m memo) put(buildID string, need output.Need, evidence []byte) {
	if m.dir != "" && os.MkdirAll(m.dir, 0o777) == nil {
		_ = atomicfile.Write(m.file(buildID, need), evidence)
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
