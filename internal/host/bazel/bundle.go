// Package bazel is what the actions of the Bazel module run.
//
// rules_go has no -toolexec, so each compile action has a twin that reruns
// rules_go's builder against an SDK whose compiler is gcgate. The twin's one
// output is a bundle of facts, which further actions judge.
package bazel

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
)

// A record describes one compile. It holds no path of the machine that made it.
type record struct {
	Label, Path, LinkPath string
	// Dir is the source folder, relative to the workspace. It is empty for the standard library.
	Dir             string
	Main, Std, Test bool
	// Generated marks a package with no source file in the workspace.
	Generated  bool
	Directives bool
	// Goroot names the build of the standard library that the package goes with.
	Goroot string
	Tags   []string
	// Imports are link paths.
	Imports []string
	// Files are the base names of the files that the compiler was given.
	Files []string
	// Unjudged is set, and there are no facts, for code that does not ship.
	Unjudged string
	// LeftOut and LeftOutDirectives come from the files that build constraints exclude.
	LeftOut           []leftOutFunc
	LeftOutDirectives int
	Target            object.Header
	// Size is the length of the encoded body.
	Size int

	load func() (*body, error)
}

// A leftOutFunc is a function in a file that is not compiled.
type leftOutFunc struct{ Name, Alias string }

// A body is what the model reads of a compile.
type body struct {
	Evidence []byte
	Files    []sourceFile
	Assembly []*code.Func
}

// A sourceFile has a path from the execution root, and the names that the compiler gives it.
type sourceFile struct {
	Path  string
	Names []string
	Text  []byte
}

// A bundle is a line of JSON that lists records, followed by the facts of each.
// A judge reads every list below a target, but few of the facts.

func writeBundle(name string, records []*record) error {
	var bodies [][]byte
	for _, r := range records {
		if r.Size = 0; r.Unjudged != "" {
			continue
		}
		pkg, err := r.load()
		if err != nil {
			return err
		}
		body, err := json.Marshal(pkg)
		if err != nil {
			return err
		}
		r.Size, bodies = len(body), append(bodies, body)
	}
	list, err := json.Marshal(records)
	if err != nil {
		return err
	}
	return os.WriteFile(name, slices.Concat(append(list, '\n'), slices.Concat(bodies...)), 0o666)
}

func readBundle(name string) (records []*record, err error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	list, err := bufio.NewReader(f).ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(list, &records)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a bundle of facts: %w", name, err)
	}
	offset := int64(len(list))
	for _, r := range records {
		start, size := offset, r.Size
		r.load = func() (*body, error) { return readBody(name, start, size) }
		offset += int64(size)
	}
	return records, nil
}

func readBundles(names []string) (records []*record, err error) {
	for _, name := range names {
		more, err := readBundle(name)
		if err != nil {
			return nil, err
		}
		records = append(records, more...)
	}
	return records, nil
}

func readBody(name string, offset int64, size int) (*body, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, b := make([]byte, size), new(body)
	if _, err := f.ReadAt(data, offset); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return b, json.Unmarshal(data, b)
}
