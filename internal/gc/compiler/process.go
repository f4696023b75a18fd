package compiler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An ExitError reports a tool that failed. Unless it was killed, it has said why.
type ExitError struct {
	Tool string
	Code int
	// Signal describes what killed it, if anything did.
	Signal string
}

func (e *ExitError) Error() string {
	if e.Signal != "" {
		return e.Tool + " was stopped: " + e.Signal
	}
	return fmt.Sprintf("%s: exit status %d", e.Tool, e.Code)
}

// Run runs a tool. If that fails, the error is an *ExitError.
func Run(ctx context.Context, argv []string, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	err := cmd.Run()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		e := &ExitError{Tool: ToolName(argv[0]), Code: failure.ExitCode()}
		if !failure.Exited() {
			e.Signal = failure.String()
		}
		return e
	}
	return err
}

// ToolName returns "compile" for any path of the compiler, on any system.
func ToolName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	if strings.EqualFold(filepath.Ext(name), ".exe") {
		return strings.ToLower(name[:len(name)-len(".exe")])
	}
	return name
}

// SplitCommand finds the compiler in a command line, where other wrappers and
// their arguments may stand before it. A package or an output file can be
// called "compile" too, but is not a program that is followed by its flags.
func SplitCommand(argv []string) (command, args []string, isCompile bool) {
	for i, word := range argv {
		if ToolName(word) == "compile" && (i == 0 || argv[i-1] != "-o" && isToolCall(argv[i:])) {
			return argv[:i+1], argv[i+1:], true
		}
	}
	return nil, nil, false
}

func isToolCall(argv []string) bool {
	if len(argv) < 2 || !strings.ContainsAny(argv[0], `/\`) || strings.IndexAny(argv[1], "-@") != 0 {
		return false
	}
	_, err := exec.LookPath(argv[0])
	return err == nil
}
