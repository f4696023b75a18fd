package sym

import (
	"go/token"
	"strings"
)

// IsExported reports whether another package can spell name, which is "F", "T.M" or "(*T).M".
func IsExported(name string) bool {
	first, method, isMethod := SplitMethod(name)
	return token.IsExported(first) && (!isMethod || token.IsExported(method))
}

// NameInMessage returns "F" or "T.M" for a function as the compiler's messages name it. They put
// the name of its package in front only if that is imported: "bytes.(*Buffer).Len" gives "Buffer.Len".
func NameInMessage(callee string, imported bool) string {
	if imported {
		_, callee, _ = strings.Cut(callee, ".")
	}
	return PlainName(callee)
}
