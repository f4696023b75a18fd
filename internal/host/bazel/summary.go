// Package bazel is what the actions of the Bazel module run.
//
// Each Go target gets two actions. The first reads its sources and the policy, and
// writes a small summary and the rules that concern it. The second judges the
// archives that rules_go has made, by the summaries of all that lies below. It
// runs rules_go's builder again only when a verdict wants evidence.
package bazel

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/policy"
)

// A summary is what importers know of a target. It changes as seldom as it can,
// since they are then judged again. Its paths start at the execution root.
type summary struct {
	Label    string
	Packages []*compile
	// Gates hold the rules that reach importers, and the target's part of the baselines.
	Gates []gatePart
	// Sources is the zip file from ListStd, in the summary of the standard library.
	Sources string `json:",omitempty"`

	// file, in from, has the commands of Packages on a second line, which few readers need.
	file string
	from fs.FS
}

// A compile describes one package in one configuration.
type compile struct {
	policy.Package
	// Export names it in the Imports of others.
	Archive, Export string
	Imports         []string
	// Files are the Go files that are compiled, and LeftOut the others.
	Files, LeftOut []string
	// Goroot is the folder of the standard library's archives.
	Goroot     string
	Tags       []string
	Directives bool   `json:",omitempty"`
	Unjudged   string `json:",omitempty"`
	Cgo        bool   `json:",omitempty"`
	// Copy marks a dependency that a test compiles again. Its own target judges it.
	Copy bool `json:",omitempty"`
	// Embedded marks a library with "package main", which ships only as part of a binary.
	Embedded bool `json:",omitempty"`

	summary *summary
}

// jsonLines puts each value on a line of its own.
func jsonLines(values ...any) (text []byte, err error) {
	for _, v := range values {
		line, err := json.Marshal(v)
		if err != nil {
			return nil, err
		}
		text = append(append(text, line...), '\n')
	}
	return text, nil
}

func writeJSON(name string, values ...any) error {
	text, err := jsonLines(values...)
	return errors.Join(err, os.WriteFile(name, text, 0o666))
}

// inputs are the files of the action.
var inputs = os.DirFS(".")

// readJSON reads only as many lines as it has values.
func readJSON(from fs.FS, name string, values ...any) error {
	f, err := from.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := json.NewDecoder(f)
	for _, v := range values {
		if err := lines.Decode(v); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (c *compile) command() (command, error) {
	var commands []command
	if err := readJSON(c.summary.from, c.summary.file, new(json.RawMessage), &commands); err != nil {
		return command{}, err
	}
	return commands[slices.Index(c.summary.Packages, c)], nil
}

// under returns the package as patterns see it, given the execution root.
func (c *compile) under(root string) policy.Package {
	p := c.Package
	p.Dir = filepath.Join(root, p.Dir)
	return p
}

// place returns where a file of c stands in findings.
func (c *compile) place(name string) string {
	if isGenerated(name) {
		return path.Join(c.Dir, path.Base(name))
	}
	return name
}

func isGenerated(name string) bool { return strings.HasPrefix(name, "bazel-out/") }

func isWritten(name string) bool { return !isGenerated(name) }

// workspacePath drops "bazel-out/CONFIGURATION/bin" from the path of a generated file.
func workspacePath(name string) string {
	if parts := strings.SplitN(name, "/", 4); isGenerated(name) && len(parts) == 4 {
		return parts[3]
	}
	return name
}
