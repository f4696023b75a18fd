package toolexec_test

import (
	"os"

	"github.com/gcgate/gcgate/toolexec"
)

// This is the main function of a wrapper that always gates by one policy.
// Use it as go build -toolexec=PROGRAM.
func ExampleRun() {
	opts := toolexec.Options{Policy: "ci/release.toml", SkipDebugBuilds: true}
	os.Exit(toolexec.Run(opts, os.Args[1:], os.Stdout, os.Stderr))
}
