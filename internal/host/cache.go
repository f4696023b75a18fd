package host

import (
	"crypto/sha256"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/cache"
)

// A Cache keeps what is slow to get, such as the compiler's messages, between runs, in the
// user's cache folder. It works as the go command's does, and drops what five days have not used.
//
// Its methods report no errors. An entry that is missing, damaged or cannot be
// written costs time, and changes no result.
type Cache struct {
	// store is nil if the user has no cache folder.
	store *cache.Cache
}

// OpenCache opens the cache.
func OpenCache() (c Cache) {
	if dir, err := os.UserCacheDir(); err == nil && os.MkdirAll(filepath.Join(dir, "gcgate"), 0o777) == nil {
		c.store, _ = cache.Open(filepath.Join(dir, "gcgate"))
	}
	return c
}

// Get returns the entry for key, or nil.
func (c Cache) Get(key string) (data []byte) {
	if c.store != nil {
		data, _, _ = c.store.GetBytes(sha256.Sum256([]byte(key)))
	}
	return data
}

// Put stores an entry.
func (c Cache) Put(key string, data []byte) {
	if c.store != nil {
		_ = c.store.PutBytes(sha256.Sum256([]byte(key)), data)
		_ = c.store.Trim() // This does its work at most once a day.
	}
}
