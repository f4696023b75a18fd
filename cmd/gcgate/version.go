package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/gcgate/gcgate/internal/buildid"
)

// version returns the module version that gcgate was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func init() { register(versionCommand) }

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the version",
		help:    "The build is the checksum that keeps this gcgate's cached facts and verdicts apart from any other's.",
		setup: func(*flag.FlagSet) action {
			return func(_ context.Context, s streams, _ []string) error {
				id, err := buildid.Self()
				if err == nil {
					_, err = fmt.Fprintf(s.stdout, "gcgate %s, build %s, %s %s/%s\n", version(), id, runtime.Version(), runtime.GOOS, runtime.GOARCH)
				}
				return err
			}
		},
	}
}
