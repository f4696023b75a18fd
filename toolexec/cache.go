package toolexec

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// findArchive returns the archive that the go command made under an action ID,
// which is the first half of a build ID. It is needed for indirect imports, since
// a compile is given only the direct ones.
//
// A file or folder that cannot be read counts as not holding the archive. The caller reports that.
func findArchive(actionID, workDir string) (name string, found bool) {
	if name, ok := inBuildCache(actionID); ok {
		return name, true
	}
	// Under GOCACHEPROG there is no cache folder. But then this build has compiled everything in workDir.
	entries, _ := os.ReadDir(workDir)
	for _, e := range entries {
		if name := filepath.Join(workDir, e.Name(), "_pkg_.a"); hasActionID(name, actionID) {
			return name, true
		}
	}
	return "", false
}

// inBuildCache follows cmd/go/internal/cache. An entry is named after the whole
// action ID, of which a build ID has the start, and reads "v1 ACTION OUTPUT SIZE TIME".
func inBuildCache(actionID string) (name string, ok bool) {
	start, err := base64.RawURLEncoding.DecodeString(actionID)
	if err != nil || len(start) == 0 {
		return "", false
	}
	cache, prefix := os.Getenv("GOCACHE"), hex.EncodeToString(start)
	entries, _ := os.ReadDir(filepath.Join(cache, prefix[:2]))
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		entry, _ := os.ReadFile(filepath.Join(cache, prefix[:2], e.Name()))
		if words := strings.Fields(string(entry)); len(words) > 2 && len(words[2]) > 2 {
			name = filepath.Join(cache, words[2][:2], words[2]+"-d")
			return name, hasActionID(name, actionID)
		}
	}
	return "", false
}

// hasActionID reports whether the build ID near the start of an archive has the action ID.
func hasActionID(archive, actionID string) bool {
	f, err := os.Open(archive)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 4096))
	return bytes.Contains(head, []byte("\nbuild id \""+actionID+"/"))
}
