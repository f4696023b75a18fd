package host

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gcgate/gcgate/internal/interrupt"
)

// Abs resolves name against dir.
func Abs(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Within returns name relative to dir, and reports whether it is dir or lies below it.
func Within(dir, name string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, name)
	return rel, err == nil && filepath.IsLocal(rel)
}

// TempDir makes a folder in parent, or in the system's temporary folder if that
// is empty. The path is absolute, so that commands in other folders can use it.
func TempDir(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "gcgate-")
	if err != nil {
		return "", fmt.Errorf("making a temporary folder: %w", err)
	}
	interrupt.Track(dir)
	return dir, nil
}

// RemoveTemp removes a folder from TempDir.
func RemoveTemp(dir string) { interrupt.Remove(dir) }

// WriteJSON writes v to the file name, as JSON.
func WriteJSON(name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}

// ReadJSON decodes the file name into v.
func ReadJSON(name string, v any) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// An Overlay is the content of the file that the go command's -overlay flag names.
type Overlay struct {
	// Replace maps a path to the file that is read in its place, or to "" if it is deleted.
	Replace map[string]string
}
