// Package compiler runs the Go compiler as a build tool has asked, and has it
// print the evidence that the object file lacks.
//
// A [Call] is the command line of one compile. The compile that the build asked for
// writes the package as it would without gcgate. Where a check needs more, the same
// call is run again with flags that make the compiler print it, and package output
// parses that.
package compiler

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Call is one call of the compiler.
type Call struct {
	// ID is the import path, with the suffix of a variant. It defaults to -p.
	ID string
	Flags
	Files Files
	// Stdout receives what the compiler would print without gcgate.
	Stdout io.Writer

	// command is the compiler, after any wrappers that are chained in front of it.
	command  []string
	response responseFormat
	// printed is what Run printed, or nil before it has.
	printed *bytes.Buffer
}

// Parse parses the arguments of the compiler command.
func Parse(ctx context.Context, command, args []string, stdout io.Writer) (*Call, error) {
	c := &Call{command: command, Stdout: stdout}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "@") }) {
		var line strings.Builder
		err := Run(ctx, []string{command[len(command)-1], "-V"}, &line, &line)
		if err == nil {
			c.response = responseFormatOf(line.String())
			args, err = c.response.expand(args, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	cwd, err := os.Getwd()
	c.list, c.Files.Paths = splitArgs(args)
	c.Files.Cwd, c.Files.Trimpath = cwd, c.Value("trimpath")
	c.ID = cmp.Or(os.Getenv("TOOLEXEC_IMPORTPATH"), c.LinkPath())
	return c, err
}

// LinkPath returns the package path in the symbols.
func (c *Call) LinkPath() string { return c.Value("p") }

// Archive returns the compiler's output file.
func (c *Call) Archive() string { return c.Value("o") }

// Object returns the output file that holds the machine code.
func (c *Call) Object() string { return cmp.Or(c.Value("linkobj"), c.Archive()) }

// exec runs the compiler, through a response file if it was given one.
func (c *Call) exec(ctx context.Context, args []string, output io.Writer) error {
	if c.response != noResponseFile {
		name := c.Archive() + ".gcgate-args"
		defer os.Remove(name)
		if err := os.WriteFile(name, c.response.encode(args), 0o666); err != nil {
			return err
		}
		args = []string{"@" + name}
	}
	return Run(ctx, slices.Concat(c.command, args), output, output)
}

// Run compiles as the build tool asked.
func (c *Call) Run(ctx context.Context) error {
	c.printed = new(bytes.Buffer)
	return c.exec(ctx, c.args(), io.MultiWriter(c.Stdout, c.printed))
}

// WorkDir returns the go command's temporary folder, or "" under another driver.
func (c *Call) WorkDir() string {
	if dir := filepath.Dir(filepath.Dir(c.Archive())); strings.HasPrefix(filepath.Base(dir), "go-build") {
		return dir
	}
	return ""
}
