package sym

// This file reads names as people write them in a policy, or find them in a profile.

import "strings"

// TrimClosureGlob is TrimClosure for a glob, in which "F.func*" stands for all the closures of F.
func TrimClosureGlob(glob string) string { return TrimClosure(strings.TrimSuffix(glob, ".func*")) }

// InnermostOfChain returns the names that the last function can have in a chain of inlined
// calls, which Go 1.26 puts in the name of a closure that it copies. Nothing there tells a
// type from a caller, so "F.(*T).M" gives "T.M" and "M".
func InnermostOfChain(chain string) []string {
	parts := strings.Split(strings.NewReplacer("(*", "", ")", "").Replace(chain), ".")
	last := parts[len(parts)-1]
	if len(parts) == 1 {
		return []string{last}
	}
	return []string{parts[len(parts)-2] + "." + last, last}
}
