package hotspots

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/google/pprof/profile"
)

// The limits on a profile. A record of two bytes takes a hundred times that
// once parsed, so the size alone does not bound memory.
const (
	maxBytes   = 64 << 20
	maxRecords = 2_000_000
)

const howToRecord = "record one with go test -bench . -cpuprofile FILE"

// Read reads a CPU profile.
func Read(name string) (*Profile, error) {
	data, err := readUnpacked(name)
	if err != nil {
		return nil, fmt.Errorf("reading the profile: %w", err)
	}
	if countRecords(data) > maxRecords {
		return nil, fmt.Errorf("%s has more than the limit of %d records", name, maxRecords)
	}
	parsed, err := profile.ParseUncompressed(data)
	if err == nil {
		err = parsed.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a pprof profile (%w): %s", name, err, howToRecord)
	}
	column := slices.IndexFunc(parsed.SampleType, func(t *profile.ValueType) bool { return t.Type == "samples" || t.Type == "cpu" })
	if column < 0 {
		return nil, fmt.Errorf("%s is not a CPU profile: %s", name, howToRecord)
	}
	return weigh(parsed.Sample, column), nil
}

// readUnpacked stands in for pprof's own unpacking, which has no limit.
func readUnpacked(name string) ([]byte, error) {
	readLimited := func(r io.Reader) ([]byte, error) {
		data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
		if len(data) > maxBytes {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB, unpacked", name, maxBytes>>20)
		} else if err != nil {
			return nil, fmt.Errorf("%s is damaged or unreadable: %w", name, err)
		}
		return data, nil
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readLimited(f)
	if err != nil || !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return data, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	return readLimited(unpacked)
}

// countRecords counts the fields of a protocol buffer message. It stops at
// the first that is malformed, and leaves the error to the parser.
func countRecords(data []byte) (n int) {
	// The low three bits of a field's key give its wire type.
	const varint, fixed64, delimited, fixed32 = 0, 1, 2, 5
	for ; n <= maxRecords; n++ {
		key, keySize := binary.Uvarint(data)
		if keySize <= 0 {
			break
		}
		data = data[keySize:]
		value, valueSize := binary.Uvarint(data)
		sizes := [8]int{varint: valueSize, fixed64: 8, delimited: valueSize + int(min(value, maxBytes)), fixed32: 4}
		size := sizes[key&7]
		if size <= 0 || size > len(data) {
			break
		}
		data = data[size:]
	}
	return n
}
