// Package bazel is the host that the Bazel module runs. The Starlark side is in
// bazel/private, and passes the command lines of rules_go's compile actions.
//
// Each Go target gets two actions. The first, [Target.Describe], reads its sources
// and the policy. It writes a summary of the target for its importers, and the
// part of the policy that applies to it. The second, [Judge.Target], judges the
// archives that rules_go has made, given the summaries of all its dependencies.
//
// The split keeps Bazel's work small. An edit of the policy runs every Describe
// again, which is quick. But most of them then write the same bytes as before, so
// only the targets whose rules have changed are judged again.
//
// Nothing is compiled a second time unless a check needs evidence. Then rules_go's
// builder is run again, with gcgate in place of the compiler (replay.go).
package bazel

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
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
	// Package has paths that start at the execution root. Its Imports are the Export of each.
	host.Package
	// Archive holds the machine code, and Export the export data.
	Archive, Export string
	// LeftOut are the Go files that build constraints exclude.
	LeftOut []string
	// Goroot is the folder of the standard library's archives.
	Goroot string
	Cgo    bool `json:",omitempty"`
	// Copy marks a dependency that a test compiles again. Its own target judges it.
	Copy bool `json:",omitempty"`
	// Embedded marks a library with "package main", which ships only as part of a binary.
	Embedded bool `json:",omitempty"`

	summary *summary
}

// inputs are the files of the action.
var inputs = os.DirFS(".")

// readJSON decodes the first lines of a file into values, and reads no further.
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

// command returns the command by which rules_go compiled c.
func (c *compile) command() (command, error) {
	var commands []command
	if err := readJSON(c.summary.from, c.summary.file, new(json.RawMessage), &commands); err != nil {
		return command{}, err
	}
	return commands[slices.Index(c.summary.Packages, c)], nil
}

// under returns the package as patterns see it, given the execution root.
func (c *compile) under(root string) policy.Package {
	p := c.Package.Package
	p.Dir = filepath.Join(root, p.Dir)
	return p
}

// place returns the path by which findings name a file of c. A generated file is
// shown in the folder of its package, as the go command would have it.
func (c *compile) place(name string) string {
	if isGenerated(name) {
		return path.Join(c.Dir, path.Base(name))
	}
	return name
}

// isGenerated reports whether an action has written the file, as against a person.
func isGenerated(name string) bool { return strings.HasPrefix(name, "bazel-out/") }

func isSourceFile(name string) bool { return !isGenerated(name) }

// workspacePath drops "bazel-out/CONFIGURATION/bin" from the path of a generated file.
func workspacePath(name string) string {
	if parts := strings.SplitN(name, "/", 4); isGenerated(name) && len(parts) == 4 {
		return parts[3]
	}
	return name
}
