package sym

import "slices"

// IntrinsicPackages are the public packages with functions for which IsIntrinsic holds.
var IntrinsicPackages = []string{"math", "math/bits", "sync/atomic"}

// IsIntrinsic reports whether, on some target, the compiler puts instructions in
// place of a call of the function. They are then in no inline tree.
func IsIntrinsic(pkg, name string) bool {
	switch pkg {
	case "math":
		return slices.Contains([]string{"Abs", "Ceil", "Copysign", "FMA", "Floor", "Round", "RoundToEven", "Trunc"}, name)
	case "math/bits":
		return hasAnyPrefix(name, "Add", "Div", "Len", "Mul", "OnesCount", "Reverse", "RotateLeft", "Sub", "TrailingZeros")
	case "sync/atomic":
		return hasAnyPrefix(name, "Add", "And", "CompareAndSwap", "Load", "Or", "Store", "Swap")
	}
	return false
}
