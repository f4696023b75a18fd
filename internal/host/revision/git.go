// Package revision lays out a git revision so that the go command can build it,
// for gcgate diff. It only reads the repository: the checkout, the index and .git
// stay as they are.
//
// There are two ways. The fast one writes just the files that differ from the
// working tree, and puts them in place with the go command's -overlay (overlay.go).
// Paths stay the same, so unchanged packages come from the build cache. But an
// overlay cannot replace a C file, a symbolic link or a submodule, for example.
// The whole revision is then copied (copy.go), and the relative paths in its
// go.mod and go.work files are adjusted to the new place (relocate.go).
package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Revision is a commit of the repository that holds a folder.
type Revision struct {
	// Name is as the user gave it.
	Name   string
	commit string
	// top is the root of the working tree, and prefix the folder's path below it.
	top, prefix string
	// dir is the folder as it was given.
	dir string
}

// Resolve finds the commit name in the repository of dir.
func Resolve(ctx context.Context, dir, name string) (*Revision, error) {
	if name == "" || name[0] == '-' || name[0] == '^' {
		return nil, fmt.Errorf("%q is not a revision: it is empty, or looks like a flag", name)
	}
	out, err := output(ctx, dir, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, err
	}
	top, prefix, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	// A suffix would become part of a name such as ":/message", so there are two steps.
	id, err := output(ctx, dir, "rev-parse", "--verify", "--quiet", name)
	if err == nil {
		id, err = output(ctx, dir, "rev-parse", "--verify", "--quiet", strings.TrimSpace(id)+"^{commit}")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("%q is not a commit of this repository: name one commit, and in a shallow clone fetch it first", name)
	}
	return &Revision{name, strings.TrimSpace(id), filepath.Clean(top), filepath.FromSlash(prefix), dir}, nil
}

// command returns a git command that takes no optional lock, and so never refreshes the index.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir = dir
	// In a hook these are set for the root of the top repository, and are wrong anywhere else.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return cmd
}

// output runs git, and returns what it prints.
func output(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := command(ctx, dir, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if failed {
		return "", fmt.Errorf("git %s in %s: %s", args[0], dir, bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}

// records splits the output of a git command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
