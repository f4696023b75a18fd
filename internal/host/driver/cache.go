package driver

import (
	"crypto/sha256"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/cache"
)

// An evidenceCache keeps the answers of package capture between runs, in the user's
// cache folder. It works as the go command's does, and drops what five days have not used.
//
// Its methods report no errors. An entry that is missing, damaged or cannot be
// written costs one compile, and changes no result.
type evidenceCache struct {
	// store is nil if the user has no cache folder.
	store *cache.Cache
}

func openCache() (c evidenceCache) {
	if dir, err := os.UserCacheDir(); err == nil && os.MkdirAll(filepath.Join(dir, "gcgate"), 0o777) == nil {
		c.store, _ = cache.Open(filepath.Join(dir, "gcgate"))
	}
	return c
}

// get returns the entry for key, or nil.
func (c evidenceCache) get(key string) (data []byte) {
	if c.store != nil {
		data, _, _ = c.store.GetBytes(sha256.Sum256([]byte(key)))
	}
	return data
}

func (c evidenceCache) put(key string, data []byte) {
	if c.store != nil {
		_ = c.store.PutBytes(sha256.Sum256([]byte(key)), data)
		_ = c.store.Trim() // This does its work at most once a day.
	}
}
