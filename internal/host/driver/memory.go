package driver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/atomicfile"
)

// A memory is how the last run ended. It lets a warm check run the go command
// once, and read the archives meanwhile. It is only a guess, which every run
// tests against the go command's answer, so no verdict depends on it.
type memory struct {
	Plan     plan
	Profiles []string
	// listing is what go list printed under that plan.
	listing []byte
}

func (s *Session) memoryFile() string {
	dir, err := os.UserCacheDir()
	if err != nil || s.opts.OneOff {
		return ""
	}
	key := fmt.Appendf(nil, "%q %q %q %q %v %v %q %q", s.Workspace.Cwd, s.Policy.File, s.opts.Patterns, s.flags.all,
		s.opts.Test, s.opts.CaptureNamed, os.Getenv("GOOS"), os.Getenv("GOARCH"))
	return filepath.Join(dir, "gcgate", fmt.Sprintf("plan-%.12x", sha256.Sum256(key)))
}

// checksum guards a plan, whose text goes into the go command's flags. There a
// damaged path or flag would fail the build before it could be checked.
func checksum(file string, data []byte) []byte {
	return fmt.Appendf(nil, "%08x", crc32.Update(crc32.ChecksumIEEE([]byte(filepath.Base(file))), crc32.IEEETable, data))
}

func recall(file string) (m memory) {
	info, err := os.Stat(file)
	sealed, _ := os.ReadFile(file)
	sum, data, _ := bytes.Cut(sealed, []byte(" "))
	planText, listing, _ := bytes.Cut(data, []byte("\n"))
	if err != nil || !bytes.Equal(sum, checksum(file, data)) || json.Unmarshal(planText, &m) != nil {
		return memory{}
	}
	m.listing = listing
	m.Profiles = slices.DeleteFunc(m.Profiles, func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
	maps.DeleteFunc(m.Plan, func(_ string, entry planned) bool {
		return entry.Depth <= facts.DepthNone || entry.Depth > facts.DepthFull || entry.SpareDir != "" && editedSince(entry.SpareDir, info.ModTime())
	})
	return m
}

func editedSince(dir string, since time.Time) bool {
	entries, err := os.ReadDir(dir)
	return err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		info, err := e.Info()
		return filepath.Ext(e.Name()) == ".go" && (err != nil || info.ModTime().After(since))
	})
}

// save ignores errors: without a memory the next run is only slower.
func (m memory) save(file string) {
	data, err := json.Marshal(m)
	if file == "" || err != nil {
		return
	}
	data = slices.Concat(data, []byte("\n"), m.listing)
	dir := filepath.Dir(file)
	_ = os.MkdirAll(dir, 0o777)
	_ = atomicfile.Write(file, slices.Concat(checksum(file, data), []byte(" "), data))
	// One file is left for each folder and set of flags, so the oldest have to go.
	const keep = 200
	entries, _ := os.ReadDir(dir)
	if len(entries) <= keep {
		return
	}
	var old []os.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "plan-") {
			old = append(old, info)
		}
	}
	slices.SortFunc(old, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range old[:len(old)/2] {
		_ = os.Remove(filepath.Join(dir, info.Name()))
	}
}
