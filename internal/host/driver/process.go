package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// ErrBuild reports that the go command failed, and has said why.
var ErrBuild = errors.New("the build failed, so nothing was judged")

func goCommand(ctx context.Context, opts Options, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	if cmd.Dir = opts.Dir; opts.GOWORK != "" {
		cmd.Env = append(cmd.Environ(), "GOWORK="+opts.GOWORK)
	}
	return cmd
}

// runGo runs the go command. On a signal that neither stops its compilers nor
// removes its temporary folder, so both are done here.
func (s *Session) runGo(ctx context.Context, args []string, stdout io.Writer) error {
	cmd := goCommand(ctx, s.opts, args...)
	cmd.Stdout, cmd.Stderr = stdout, &s.goOutput
	cmd.WaitDelay = time.Minute
	cancelWithChildren(cmd)
	if !s.flags.isOn("work") {
		temp, err := os.MkdirTemp(s.env.GOTMPDIR, "gcgate-")
		if err == nil {
			temp, err = filepath.Abs(temp)
		}
		if err != nil {
			return fmt.Errorf("making a temporary folder: %w", err)
		}
		defer removeTemp(temp)
		cmd.Env = append(cmd.Environ(), "GOTMPDIR="+temp)
	}
	err := cmd.Run()
	switch failure, failed := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failed && !failure.Exited():
		return fmt.Errorf("the go command was stopped: %w", failure)
	case failed:
		return ErrBuild
	}
	return err
}

// A goEnv is the settings of the go command that gcgate has to know.
type goEnv struct{ GOFLAGS, GOMODCACHE, GOROOT, GOTMPDIR, GOWORK string }

// readGoEnv asks the go command, since its settings can come from several files.
func readGoEnv(ctx context.Context, opts Options, stderr io.Writer) (env goEnv, err error) {
	cmd := goCommand(ctx, opts, "env", "-json", "GOFLAGS", "GOMODCACHE", "GOROOT", "GOTMPDIR", "GOWORK")
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return env, cmp.Or(context.Cause(ctx), ErrBuild)
	} else if err != nil {
		return env, err
	}
	return env, json.Unmarshal(out, &env)
}

// removeTemp tries again for a moment, since a compiler that is ending may still write there.
func removeTemp(dir string) {
	for tries := 0; os.RemoveAll(dir) != nil && tries < 20; tries++ {
		time.Sleep(50 * time.Millisecond)
	}
}
