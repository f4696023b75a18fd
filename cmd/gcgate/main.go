// Command gcgate fails a Go build when the compiler's decisions about inlining,
// bounds checks and allocation break a policy. Run "gcgate help" for its use.
package main

import "os"

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }
