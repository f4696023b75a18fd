package compiler

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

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

// Flags are the flags of a compile.
type Flags struct{ list []compilerFlag }

// ParseFlags reads the words of -gcflags.
func ParseFlags(words []string) Flags {
	list, _ := splitArgs(words)
	return Flags{list}
}

// Remove drops a flag, and reports whether it was there.
func (c *Flags) Remove(name string) bool {
	before := len(c.list)
	c.list = slices.DeleteFunc(c.list, func(f compilerFlag) bool { return f.name == name })
	return len(c.list) < before
}

// Value returns the last value of a flag.
func (c *Flags) Value(name string) string {
	for _, f := range slices.Backward(c.list) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// Count evaluates a flag that counts, or that is on or off.
func (c *Flags) Count(name string) (n int) {
	for _, f := range c.list {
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

// CoverFlag is what Unjudged calls a build with coverage counters.
const CoverFlag = "-cover"

// Unjudged names the flag that makes this not the code that ships, if any.
func (c *Flags) Unjudged() string {
	for _, name := range []string{"race", "msan", "asan", "N"} {
		if c.Count(name) > 0 {
			return "-" + name
		}
	}
	switch {
	case c.Count("l") == 1: // A higher count turns inlining on again.
		return "-l"
	case c.Value("coveragecfg") != "":
		return CoverFlag
	case slices.ContainsFunc(c.list, func(f compilerFlag) bool { return f.name == "d" && strings.Contains(f.value, "libfuzzer") }):
		return "-fuzz"
	}
	return ""
}

// mayPrint reports whether the user may have asked for output, and whether
// some of it would be mixed into ours.
func (c *Flags) mayPrint() (asked, mixed bool) {
	mixed = os.Getenv("GOSSAFUNC") != "" || os.Getenv("GOCOMPILEDEBUG") != ""
	for _, f := range c.list {
		asked = asked || onlyPrints(f.name)
		mixed = mixed || !onlyPrints(f.name) && !isQuiet(f.name)
	}
	return asked || mixed, mixed
}

func (c *Call) args(extra ...string) (args []string) {
	for _, f := range c.list {
		args = append(args, f.words...)
	}
	args = append(args, extra...)
	if len(c.Files.Paths) > 0 && strings.HasPrefix(c.Files.Paths[0], "-") {
		args = append(args, "--")
	}
	return append(args, c.Files.Paths...)
}
