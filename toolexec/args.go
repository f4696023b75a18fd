package toolexec

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/facts"
)

// markerFlag asks for capture through -gcflags, which is part of the cache key.
// The real compiler rejects it, so no archive without facts has that key.
const markerFlag = "gcgate"

// Marker returns the compiler flag that makes the wrapper capture a package.
// buildID keeps the facts of different builds of gcgate apart.
func Marker(depth facts.Depth, buildID string) string {
	return "-" + markerFlag + "=" + strconv.Itoa(int(depth)) + "-" + buildID
}

// A compilerFlag is one flag of the compiler, as one or two words.
type compilerFlag struct {
	name, value string
	words       []string
}

// takesValue lists the flags whose value can be the next word. One that is
// missing here is still passed on whole, as two flags.
func takesValue(name string) bool {
	switch name {
	case "o", "p", "D", "I", "c", "d", "lang", "buildid", "goversion", "importcfg", "embedcfg", "asmhdr", "symabis",
		"trimpath", "linkobj", "installsuffix", "pgoprofile", "coveragecfg", "json", "spectre", "env":
		return true
	}
	return false
}

// isQuiet lists the flags that are known to print nothing.
func isQuiet(name string) bool {
	switch name {
	case "std", "complete", "pack", "nolocalimports", "dwarf", "dwarflocationlists", "shared", "dynlink", "linkshared",
		"B", "e", "l", "smallframes", "+":
		return true
	}
	return takesValue(name) && name != "d" && name != "json"
}

// onlyPrints lists the flags that change the compiler's output and not its code.
func onlyPrints(name string) bool {
	switch name {
	case "m", "S", "json", "live", "W", "w", "C", "L", "K", "E", "%", "j", "r", "v", "errorurl":
		return true
	}
	return false
}

// splitArgs separates the flags from the Go files, which come last. Under
// -overlay those can have any name.
func splitArgs(args []string) (flags []compilerFlag, files []string) {
	end := len(args)
	for end > 0 && !strings.HasPrefix(args[end-1], "-") {
		end--
	}
	for i := 0; i < end; i++ {
		if args[i] == "--" {
			return flags, args[i+1:]
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		f := compilerFlag{name, value, args[i : i+1]}
		if !strings.HasPrefix(args[i], "-") {
			f.name = ""
		} else if !hasValue && takesValue(name) && i+1 < len(args) {
			f.value, f.words = args[i+1], args[i:i+2]
			i++
			end = max(end, i+1)
		}
		flags = append(flags, f)
	}
	return flags, args[end:]
}

// value returns the last value of a flag.
func (c *Compile) value(name string) string {
	for _, f := range slices.Backward(c.flags) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// count evaluates a flag that counts, or that is on or off.
func (c *Compile) count(name string) (n int) {
	for _, f := range c.flags {
		if f.name != name {
			continue
		}
		switch number, err := strconv.Atoi(f.value); {
		case err == nil:
			n = number
		case f.value == "" || f.value == "true":
			n++
		default:
			n = 0
		}
	}
	return n
}

const coverFlag = "-cover"

// Unjudged names the flag that makes this not the code that ships, if any.
func (c *Compile) Unjudged() string {
	for _, name := range []string{"race", "msan", "asan", "N"} {
		if c.count(name) > 0 {
			return "-" + name
		}
	}
	switch {
	case c.count("l") == 1: // A higher count turns inlining on again.
		return "-l"
	case c.value("coveragecfg") != "" || c.importsCoverage:
		return coverFlag
	case slices.ContainsFunc(c.flags, func(f compilerFlag) bool { return f.name == "d" && strings.Contains(f.value, "libfuzzer") }):
		return "-fuzz"
	}
	return ""
}

// mayPrint reports whether the user may have asked for output, and whether
// some of it would be mixed into ours.
func (c *Compile) mayPrint() (asked, mixed bool) {
	mixed = os.Getenv("GOSSAFUNC") != "" || os.Getenv("GOCOMPILEDEBUG") != ""
	for _, f := range c.flags {
		asked = asked || onlyPrints(f.name)
		mixed = mixed || !onlyPrints(f.name) && !isQuiet(f.name)
	}
	return asked || mixed, mixed
}

// takeMarker removes the marker, and returns the depth that it asks for.
func (c *Compile) takeMarker() facts.Depth {
	depth, _, _ := strings.Cut(c.value(markerFlag), "-")
	c.flags = slices.DeleteFunc(c.flags, func(f compilerFlag) bool { return f.name == markerFlag })
	n, _ := strconv.Atoi(depth)
	return facts.Depth(n)
}

func (c *Compile) args(keep func(compilerFlag) bool, extra ...string) (args []string) {
	for _, f := range c.flags {
		if keep(f) {
			args = append(args, f.words...)
		}
	}
	args = append(args, extra...)
	if len(c.Files.Paths) > 0 && strings.HasPrefix(c.Files.Paths[0], "-") {
		args = append(args, "--")
	}
	return append(args, c.Files.Paths...)
}
