package bazel

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// builderArgs are the arguments of rules_go's builder, with parameter files read in.
// Each flag and its value are two words.
type builderArgs []string

func readBuilderArgs(argv []string) (args builderArgs, err error) {
	for _, arg := range argv {
		name, ok := strings.CutPrefix(arg, "-param=")
		if !ok {
			args = append(args, arg)
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		// Bazel writes one word a line, in shell quotes where it needs them.
		for line := range strings.SplitSeq(strings.TrimSuffix(string(data), "\n"), "\n") {
			if len(line) > 1 && line[0] == '\'' {
				line = strings.ReplaceAll(line[1:len(line)-1], `'\''`, "'")
			}
			args = append(args, line)
		}
	}
	return args, nil
}

func (a builderArgs) values(flag string) (values []string) {
	for i := 1; i < len(a); i++ {
		if a[i-1] == flag {
			values = append(values, a[i])
		}
	}
	return values
}

// value returns the last value of a flag, or "".
func (a builderArgs) value(flag string) string {
	values := a.values(flag)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// require fails unless the builder is run for verb, with each of the flags.
func (a builderArgs) require(verb string, flags ...string) error {
	if len(a) < 2 || a[1] != verb {
		return changed("the builder is not run as %q", "builder "+verb)
	}
	for _, flag := range flags {
		if a.value(flag) == "" {
			return changed("the builder is not given %s", flag)
		}
	}
	return nil
}

// flagOf returns the flag that names one of the builder's outputs.
func (a builderArgs) flagOf(output string) (string, error) {
	if i := slices.Index(a, output); i > 0 && strings.HasPrefix(a[i-1], "-") {
		return a[i-1], nil
	}
	return "", changed("no flag of the builder names its output %s", output)
}

// changed reports that an assumption about rules_go does not hold.
func changed(format string, args ...any) error {
	return fmt.Errorf("%s: this release of rules_go, or this rule, builds Go code in a way that gcgate cannot replay", fmt.Sprintf(format, args...))
}
