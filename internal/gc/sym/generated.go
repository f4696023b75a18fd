package sym

// This file recognises the names of the code and data that the compiler and cgo make up.

import "strings"

// ValueSuffix ends the symbol of a func value that holds the function named before it.
const ValueSuffix = "·f"

// TOCPrefix starts the symbol of a word that holds the address of the symbol named after it, on AIX.
const TOCPrefix = "TOC."

// IsPCThunk reports whether symbol only returns its caller's address, as position-independent 386 code needs.
func IsPCThunk(symbol string) bool { return strings.HasPrefix(symbol, "__x86.get_pc_thunk.") }

// IsMethodValue reports whether symbol is the code that a method value runs.
func IsMethodValue(symbol string) bool { return strings.HasSuffix(symbol, "-fm") }

// TrimMethodValue returns the method that a method value calls: "T.M-fm" gives "T.M".
func TrimMethodValue(symbol string) string { return strings.TrimSuffix(symbol, "-fm") }

// IsTypeFunc reports whether symbol belongs to a type, as the function that compares its values does.
func IsTypeFunc(symbol string) bool { return strings.HasPrefix(symbol, "type:") }

// IsStaticData reports whether symbol holds a composite literal that the compiler laid out.
func IsStaticData(symbol string) bool { return endsInNumber(symbol, "..stmp_") }

// IsJumpTable reports whether symbol holds the targets of a dense switch.
func IsJumpTable(symbol string) bool { return endsInNumber(symbol, ".jump") }

func endsInNumber(symbol, before string) bool {
	stem := trimNumber(symbol)
	return stem != symbol && strings.HasSuffix(stem, before)
}

func trimNumber(name string) string {
	end := len(name)
	for end > 0 && '0' <= name[end-1] && name[end-1] <= '9' {
		end--
	}
	return name[:end]
}

// Init is the name of an init function in source. In an object file it is the
// name of the code that initialises the package's variables.
const Init = "init"

// IsInitFunc reports whether name, without its package, is that of a declared init function: "init.0".
func IsInitFunc(name string) bool { return trimNumber(name) == "init." }

// IsVarInit reports whether name, without its package, is code that initialises
// package-level variables: "init", or "map.init.0" for a large map.
func IsVarInit(name string) bool { return name == Init || trimNumber(name) == "map.init." }

// IsPackageLiteral reports whether symbol is a function literal that is written
// directly in the initialiser of a package-level variable, and is no inlined copy.
func IsPackageLiteral(symbol string) bool {
	_, name := Split(symbol)
	return isInitialiser(TrimClosure(name)) && strings.Count(name, ".func") == 1 &&
		endsInNumber(name, ".func") && TrimInlineHash(symbol) == symbol
}

func isInitialiser(name string) bool { return name == Init || name == "map.init" || name == "glob." }

// IsGenerated reports whether name, without its package or a closure's suffix, is
// one that the compiler or cgo gives, so that no declaration spells it.
func IsGenerated(name string) bool {
	return isInitialiser(name) || hasAnyPrefix(name, "init.", "_Cfunc_", "_C2func_", "_Cgo_", "_cgo")
}

// CFunc returns the C function that a stub of cgo calls: "_Cfunc_puts" gives
// "puts". So does "_C2func_puts", the stub for a call that also returns errno.
func CFunc(name string) (cName string, ok bool) {
	cName, ok = strings.CutPrefix(name, "_Cfunc_")
	if ok {
		return cName, true
	}
	return strings.CutPrefix(name, "_C2func_")
}

// MentionsCgo reports whether an expression, as the compiler prints it, passes something to C.
func MentionsCgo(expr string) bool {
	for _, stub := range []string{"_Cfunc_", "_C2func_", "_cgoCheckPointer", "_Cgo_use"} {
		if strings.Contains(expr, stub) {
			return true
		}
	}
	return false
}

// IsWritten tells a call in the source from one that the compiler added.
func IsWritten(callee string) bool {
	if pkg, name := Split(callee); pkg == Runtime {
		return name != "" && (name[0] == '(' || 'A' <= name[0] && name[0] <= 'Z')
	}
	return !IsTypeFunc(callee) && !IsPCThunk(callee)
}
