// Package textfile reads the files that people edit by hand, such as the policy and
// the baseline, and gives their errors a file and a line. A file gives the same
// result whether an editor saved it with a byte order mark, with CRLF, or with neither.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

const maxSize = 16 << 20

// An Error is a mistake in a policy, a baseline or a directive.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf returns an Error. A line of 0 is the whole file.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{file, line, fmt.Sprintf(format, args...)}
}

// Read reads a file, but at most one byte more than the limit, which Clean then reports.
func Read(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxSize+1))
}

// Clean removes a byte order mark and normalizes line endings. It reports a wrong
// encoding or a merge conflict as such, where a parser would name some unexpected character.
func Clean(name string, data []byte) ([]byte, error) {
	if len(data) > maxSize {
		return nil, Errorf(name, 0, "larger than the limit of %d MiB", maxSize>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, Errorf(name, number, "not UTF-8 text: save the file as UTF-8")
		}
		for _, marker := range []string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"} {
			if bytes.HasPrefix(line, []byte(marker)) {
				return nil, Errorf(name, number, "merge conflict marker: resolve the conflict")
			}
		}
	}
	return data, nil
}
