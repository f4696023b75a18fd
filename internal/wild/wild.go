// Package wild matches names against patterns with wildcards: "..." in a package
// pattern, and "*" in a function name. Unlike in path.Match, a wildcard also
// matches slashes, and no other character is special.
package wild

import "strings"

// Path matches a path against a pattern in which "..." stands for any text,
// and a final "/..." for none too.
func Path(pattern, name string) bool {
	return Match(pattern, name, "...") || strings.HasSuffix(pattern, "/...") && Match(strings.TrimSuffix(pattern, "/..."), name, "...")
}

// Match matches name against a pattern in which wild stands for any run of bytes.
func Match(pattern, name, wild string) bool {
	literal, pattern, more := strings.Cut(pattern, wild)
	if !more {
		return literal == name
	}
	name, ok := strings.CutPrefix(name, literal)
	for ok {
		if literal, pattern, more = strings.Cut(pattern, wild); !more {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}
