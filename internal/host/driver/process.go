package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/gcgate/gcgate/internal/host"
)

// ErrBuild reports that the go command failed, and has said why.
var ErrBuild = errors.New("the build failed, so nothing was judged")

// runGo runs the go command. When the go command gets a signal, it neither stops
// its compilers nor removes its temporary folder, so runGo does both.
func (s *Session) runGo(ctx context.Context, args []string, stdout io.Writer) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = s.opts.Dir
	if s.opts.GOWORK != "" {
		cmd.Env = append(cmd.Environ(), "GOWORK="+s.opts.GOWORK)
	}
	cmd.Stdout, cmd.Stderr = stdout, &s.goOutput
	cmd.WaitDelay = time.Minute
	cancelWithChildren(cmd)
	if args[0] != "env" && !s.flags.isOn("work") {
		temp, err := host.TempDir(s.env.GOTMPDIR)
		if err != nil {
			return err
		}
		defer host.RemoveTemp(temp)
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
func (s *Session) readGoEnv(ctx context.Context) error {
	defer s.showGoOutput()
	var out bytes.Buffer
	if err := s.runGo(ctx, []string{"env", "-json", "GOFLAGS", "GOMODCACHE", "GOROOT", "GOTMPDIR", "GOWORK"}, &out); err != nil {
		return err
	}
	return json.Unmarshal(out.Bytes(), &s.env)
}
