package toolexec

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/host"
)

// A manifest describes a package and all that it imports, directly or not.
//
// Each compile merges the manifests in the archives of its direct imports, adds an
// entry for its own package, and stores the result in its own archive. If main
// imports a, and a imports b, the compile of main learns of b from a's archive.
//
// It maps an import path to a manifestEntry as JSON. Most compiles have nothing to
// judge, and pass the entries on without decoding them.
type manifest map[string]string

// These keys have no entry. Each says that something is true of at least one package in the manifest.
const (
	// coverageMark says that one was built with -cover, so that its counters may be inlined into importers.
	coverageMark = "-cover"
	// policyMark says that one has rules or directives.
	policyMark = "-policy"
)

func (m manifest) has(mark string) bool {
	_, ok := m[mark]
	return ok
}

// A manifestEntry describes one package. The go command compiles an importer again
// only if the archive has changed. So an entry must change whenever an importer's
// verdict can, and should not change otherwise.
type manifestEntry struct {
	// Package has its folder as portableDir writes it. Its Files are base names, and its Imports import paths.
	host.Package
	// Overlaid holds the text of the files that -overlay replaces.
	Overlaid map[string][]byte `json:",omitempty"`
	// DirectiveDigest is here because editing a directive leaves the machine code as it was.
	DirectiveDigest string `json:",omitempty"`
	// ActionID lets an indirect importer find the archive in the build cache.
	ActionID string `json:",omitempty"`
	// Checksums are those of the files as they were compiled, by base name. Without
	// them, only its times can show that a file has changed.
	Checksums map[string]uint32 `json:",omitempty"`
	// HasEvidence says that the archive also holds the compiler's output.
	HasEvidence bool `json:",omitempty"`
}

// readManifest merges the manifests in the archives.
func readManifest(archives []string) (manifest, error) {
	m := manifest{}
	for _, name := range archives {
		file, err := archive.Open(name)
		if err == nil {
			err = m.merge(file.Member(archive.Manifest))
			file.Close()
		}
		if err != nil {
			return nil, importError(name, err)
		}
	}
	return m, nil
}

func importError(name string, err error) error {
	return fmt.Errorf("reading the import %s: %w: run go clean -cache", name, err)
}

// encode returns a checksum, and then a line for each key: the key, a tab and the entry.
func (m manifest) encode() []byte {
	member := make([]byte, crc32.Size)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		member = fmt.Appendf(member, "%s\t%s\n", key, m[key])
	}
	binary.LittleEndian.PutUint32(member, crc32.ChecksumIEEE(member[crc32.Size:]))
	return member
}

// merge adds the keys of an encoded manifest that m lacks.
func (m manifest) merge(member []byte) error {
	if member == nil {
		return nil
	}
	if len(member) < crc32.Size || binary.LittleEndian.Uint32(member) != crc32.ChecksumIEEE(member[crc32.Size:]) {
		return errors.New("what gcgate stored in it is damaged")
	}
	for line := range bytes.Lines(member[crc32.Size:]) {
		key, text, _ := bytes.Cut(line[:len(line)-1], []byte("\t"))
		if _, seen := m[string(key)]; !seen {
			m[string(key)] = string(text)
		}
	}
	return nil
}

// add adds an entry. root is that of the buildConfig.
func (m manifest) add(e manifestEntry, root string) error {
	e.Dir = portableDir(e.Dir, root)
	// An importer knows a package by its import path, and is judged by its own flags.
	e.ID, e.Unjudged = "", ""
	text, err := json.Marshal(e)
	m[e.Path] = string(text)
	return err
}

// entries returns the entries by import path. root is that of the buildConfig.
func (m manifest) entries(root string) (map[string]*manifestEntry, error) {
	entries := map[string]*manifestEntry{}
	for path, text := range m {
		if path == coverageMark || path == policyMark {
			continue
		}
		e := new(manifestEntry)
		if err := json.Unmarshal([]byte(text), e); err != nil {
			return nil, importError(path, err)
		}
		e.Dir = localDir(e.Dir, root)
		entries[path] = e
	}
	return entries, nil
}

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
