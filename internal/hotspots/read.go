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

// countRecords counts the fields of a protocol buffer message, as far as it is well formed.
func countRecords(data []byte) (n int) {
	const varint, fixed64, delimited, fixed32 = 0, 1, 2, 5
	for r := bytes.NewReader(data); n <= maxRecords; n++ {
		key, err := binary.ReadUvarint(r)
		var skip uint64
		switch {
		case err != nil:
		case key&7 == varint:
			_, err = binary.ReadUvarint(r)
		case key&7 == delimited:
			skip, err = binary.ReadUvarint(r)
		case key&7 == fixed64:
			skip = 8
		case key&7 == fixed32:
			skip = 4
		default:
			return n
		}
		if err != nil || skip > uint64(r.Len()) {
			return n
		}
		_, _ = r.Seek(int64(skip), io.SeekCurrent) // It is within the data.
	}
	return n
}
