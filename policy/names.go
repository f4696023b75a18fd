package policy

import "github.com/gcgate/gcgate/facts"

// Matches reports whether g selects the function name, spelt with either receiver.
func (g Glob) Matches(name string) bool { return g.matches(facts.PlainName(name)) }

// IsWritten tells a call in the source from one that the compiler added.
func IsWritten(callee string) bool { return isWritten(callee) }
