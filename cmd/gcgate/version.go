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

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print the version",
		help:    "The value after \"build\" is a checksum of the executable. gcgate reuses only what the same build has cached.",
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
