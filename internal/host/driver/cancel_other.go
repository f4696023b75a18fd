//go:build !unix

package driver

import "os/exec"

// cancelWithChildren leaves the default, which kills cmd alone. Ctrl-C reaches
// every process of a console anyway.
func cancelWithChildren(*exec.Cmd) {}
