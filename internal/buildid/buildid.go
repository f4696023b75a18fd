// Package buildid identifies this build of gcgate.
package buildid

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

// Self returns a checksum of the running executable. It goes into cache keys,
// so that a changed gcgate reuses no facts or verdicts. Every build pays for it,
// hence two CRCs, which processors compute at memory speed, and not a digest.
var Self = sync.OnceValues(func() (string, error) {
	name, err := os.Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	ieee, castagnoli := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	if _, err := io.CopyBuffer(io.MultiWriter(ieee, castagnoli), struct{ io.Reader }{f}, make([]byte, 256<<10)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%08x%08x", ieee.Sum32(), castagnoli.Sum32()), nil
})
