// Command gcgate fails a Go build when the compiler's decisions about inlining,
// bounds checks and allocation break a policy. Run "gcgate help" for its use.
//
// One binary has two roles. If its first argument is a subcommand, such as check,
// it runs that. Otherwise it has been started by go build -toolexec=gcgate, and
// its arguments are the command line of a tool, which package toolexec runs.
//
// This package only parses flags and prints. Each subcommand has a file here, and
// an entry in [commands]. The work is done in internal/host and internal/command.
package main

import "os"

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }
