package sym

import "strings"

// ValueSuffix ends the symbol of a func value that holds the function named before it.
const ValueSuffix = "·f"

// IsMethodValue reports whether symbol is the code that a method value runs.
func IsMethodValue(symbol string) bool { return strings.HasSuffix(symbol, "-fm") }

// IsStaticData reports whether symbol holds a composite literal that the compiler laid out.
func IsStaticData(symbol string) bool { return endsInNumber(symbol, "..stmp_") }

// IsJumpTable reports whether symbol holds the targets of a dense switch.
func IsJumpTable(symbol string) bool { return endsInNumber(symbol, ".jump") }

func endsInNumber(symbol, before string) bool {
	end := len(symbol)
	for end > 0 && '0' <= symbol[end-1] && symbol[end-1] <= '9' {
		end--
	}
	return end < len(symbol) && strings.HasSuffix(symbol[:end], before)
}
