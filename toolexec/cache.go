package toolexec

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// findArchive returns the archive that the go command made under an action ID,
// which is the first half of a build ID. A compile is given only its direct imports.
func findArchive(actionID, workDir string) (string, error) {
	if name, ok := inBuildCache(actionID); ok {
		return name, nil
	}
	// Under GOCACHEPROG there is no folder to look in, and this build has compiled everything.
	entries, _ := os.ReadDir(workDir)
	for _, e := range entries {
		if name := filepath.Join(workDir, e.Name(), "_pkg_.a"); hasActionID(name, actionID) {
			return name, nil
		}
	}
	return "", errors.New("its archive is no longer in the build cache: build again")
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

func hasActionID(archive, actionID string) bool {
	f, err := os.Open(archive)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 4096))
	return bytes.Contains(head, []byte("\nbuild id \""+actionID+"/"))
}
