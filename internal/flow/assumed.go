package flow

import "slices"

// This file has all that is assumed of the standard library, and not read from
// its source. TestGarbage checks each assumption against the release in use.

var (
	poolGet = Name{"sync", "(*Pool).Get"}
	poolPut = Name{"sync", "(*Pool).Put"}
	onceDo  = Name{"sync", "(*Once).Do"}

	// What is appended to the spare room of a buffer, and then written to it, makes the buffer grow as much.
	bufferRoom, bufferWrite = Name{"bytes", "(*Buffer).AvailableBuffer"}, Name{"bytes", "(*Buffer).Write"}

	onceMakers = []Name{{"sync", "OnceFunc"}, {"sync", "OnceValue"}, {"sync", "OnceValues"}}
)

// warmsUp has the methods that allocate only until a field of their receiver, or
// with "" the receiver itself, is warm.
var warmsUp = map[Name]string{
	{"bytes", "(*Buffer).grow"}:    "buf",
	{"strings", "(*Builder).grow"}: "buf",
	poolGet:                        "",
	poolPut:                        "",
	onceDo:                         "",
}

// NeverAllocates reports whether a call is known not to take the callee's path that allocates.
func NeverAllocates(caller Name, callee Value) bool {
	// The name of a month or weekday is built only for one that no Time has.
	return caller == Name{"time", "Time.appendFormat"} && callee.Kind == Function &&
		(callee.Names[0] == Name{"time", "Month.String"} || callee.Names[0] == Name{"time", "Weekday.String"})
}

// isOpaque reports whether p keeps its memory by means that source does not show.
func (p *Package) isOpaque() bool {
	return p.Std && slices.Contains([]string{"runtime", "reflect", "sync", "sync/atomic", "syscall", "os", "fmt", "internal/abi", "internal/sync", "internal/reflectlite"}, p.LinkPath)
}
