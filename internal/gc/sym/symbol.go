// Package sym reads the names that the compiler and linker give to functions,
// and knows what the functions of the runtime do. No other package takes a symbol
// apart or spells one, so a release that renames something needs a change only here.
//
// A symbol is an escaped package path, a dot, and a name:
//
//	bytes.Index                    a function
//	bytes.(*Buffer).Grow           a method with a pointer receiver
//	gopkg.in/yaml%2ev3.Marshal     a dot in the path's last element is escaped
//	slices.Sort[go.shape.int]      generic code: see typeargs.go
//	sort.Slice.func1               a closure: see closure.go
//	example.com/m.Dot@simd128      code for one width of vector: see variant.go
//
// Here "symbol" means the whole, and "name" the part after the package.
package sym

import (
	"fmt"
	"go/token"
	"net/url"
	"path"
	"strings"
)

// Split returns the package path and the name in a linker symbol, without
// type arguments: "a/b%2ev2.(*T[go.shape.int]).M" gives "a/b.v2" and "(*T).M".
func Split(symbol string) (pkg, name string) {
	symbol = StripTypeArgs(TrimInlineHash(symbol))
	return Package(symbol), symbol[packageEnd(symbol)+1:]
}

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

// Package returns the first result of Split, without reading type arguments,
// which can run to thousands of bytes.
func Package(symbol string) string {
	pkg := symbol[:max(packageEnd(symbol), 0)]
	if strings.Contains(pkg, "%") {
		if plain, err := url.PathUnescape(pkg); err == nil {
			return plain
		}
	}
	return pkg
}

// LocalName returns a symbol without its package, as the compiler's messages
// name it.
func LocalName(symbol string) string {
	symbol = TrimInlineHash(symbol)
	return symbol[packageEnd(symbol)+1:]
}

// ShortName returns a symbol as people write it: "bytes.(*Buffer).Grow", or
// the bare name if it is in the package from.
func ShortName(symbol, from string) string {
	pkg, name := Split(symbol)
	if pkg == from || pkg == "" {
		return name
	}
	return LastElement(pkg) + "." + name
}

// LastElement returns the end of an import path, and passes over a major version.
func LastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && strings.TrimRight(last, "0123456789") == "v" {
		return path.Base(dir)
	}
	return last
}

// LastName returns "M" of "T.M" or "pkg.(*T).M", and "F" of "F".
func LastName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func packageEnd(symbol string) int {
	// A hash can hold a slash.
	for _, end := range []byte("[(#") {
		if i := strings.IndexByte(symbol, end); i >= 0 {
			symbol = symbol[:i]
		}
	}
	start := strings.LastIndexByte(symbol, '/') + 1
	dot := strings.IndexByte(symbol[start:], '.')
	if dot < 0 {
		return -1
	}
	return start + dot
}

// TrimInlineHash removes the "#HASH#" by which Go 1.27 tells apart the copies
// of a closure that inlining makes.
func TrimInlineHash(symbol string) string {
	const size = len("#s4obnG1cEaI=#")
	if !strings.Contains(symbol, "#") { // This is the faster search.
		return symbol
	}
	end := strings.LastIndex(symbol, "=#") + len("=#")
	if end >= size && symbol[end-size] == '#' {
		return symbol[:end-size] + symbol[end:]
	}
	return symbol
}

// PlainName spells "(*T).M" as "T.M".
func PlainName(name string) string {
	if rest, ok := strings.CutPrefix(name, "(*"); ok {
		return strings.Replace(rest, ")", "", 1)
	}
	return name
}

// SplitMethod returns the type and the method of "T.M" or "(*T).M". For a
// function "F" it returns "F", "" and false.
func SplitMethod(name string) (typ, method string, isMethod bool) {
	return strings.Cut(PlainName(name), ".")
}

// HasPointerReceiver reports whether name, without its package, has the form "(*T).M".
func HasPointerReceiver(name string) bool { return strings.HasPrefix(name, "(*") }

// MethodName returns "T.M" or "(*T).M".
func MethodName(typ, method string, pointer bool) string {
	if pointer {
		return "(*" + typ + ")." + method
	}
	return typ + "." + method
}

// Owner returns the package-level name that name starts with: the F of
// "F[A].func1", and the T of "(*T[A]).M".
func Owner(name string) string {
	name = strings.TrimPrefix(name, "(*")
	if end := strings.IndexAny(name, "[).-@"); end >= 0 {
		return name[:end]
	}
	return name
}

// Sibling returns the symbol of name in the same package as symbol.
func Sibling(symbol, name string) string { return symbol[:packageEnd(symbol)+1] + name }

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
