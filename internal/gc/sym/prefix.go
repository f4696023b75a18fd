package sym

import (
	"fmt"
	"strings"
)

// Join returns the symbol of a function in the package linkPath. It undoes Split,
// and escapes the path as cmd/internal/objabi.PathToPrefix does.
func Join(linkPath, name string) string {
	lastElement := strings.LastIndexByte(linkPath, '/') + 1
	var text []byte
	for i := range len(linkPath) {
		if c := linkPath[i]; c <= ' ' || c >= 0x7f || c == '%' || c == '"' || c == '.' && i >= lastElement {
			text = fmt.Appendf(text, "%%%02x", c)
		} else {
			text = append(text, c)
		}
	}
	return string(text) + "." + name
}

// IsWritten tells a call in the source from one that the compiler added.
func IsWritten(callee string) bool {
	if pkg, name := Split(callee); pkg == Runtime {
		return name != "" && (name[0] == '(' || 'A' <= name[0] && name[0] <= 'Z')
	}
	return !IsTypeFunc(callee) && !strings.HasPrefix(callee, "__x86.")
}
