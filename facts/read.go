package facts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
)

// ReadFile reads one facts file.
func ReadFile(name string) (*Package, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	p := new(Package)
	// A newer schema may not fit the types, so its number is reported first.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), p)
	switch {
	case p.Schema > Schema:
		return nil, fmt.Errorf("%s: facts of schema %d are newer than this gcgate, which reads schema %d: upgrade gcgate", name, p.Schema, Schema)
	case err != nil:
		return nil, fmt.Errorf("%s: not a facts file: %w", name, err)
	case p.Schema < 1 || p.Path == "":
		return nil, fmt.Errorf("%s: not a facts file: it has no schema or no package", name)
	case slices.ContainsFunc(p.Funcs, func(f *Func) bool { return f == nil || slices.Contains(f.Closures, nil) }):
		return nil, fmt.Errorf("%s: not a facts file: a function is null", name)
	}
	return p, nil
}
