package object

import "fmt"

// funcName returns the name of a function, which no copy of it shares.
func (f *file) funcName(symbol int) string {
	if f.isHashed(symbol) {
		if name, ok := f.copies()[symbol]; ok {
			return name
		}
	}
	return string(f.name(symbol))
}

func (f *file) isHashed(symbol int) bool {
	return f.symbolsBefore(blockHashedDefs) <= symbol && symbol < f.symbolsBefore(blockNonPackageDefs)
}

// nameCopies names the copies that inlining makes of closures. Go 1.27 tells
// them apart by a hash that it leaves out of the object file, so each after the
// first gets its number in the hash's place. The first need not be the original.
func (f *file) nameCopies() map[int]string {
	copies, taken := map[int]string{}, map[string]bool{}
	for _, symbol := range f.funcs() {
		if !f.isHashed(symbol) {
			continue
		}
		name := view(f.name(symbol))
		if taken[name] {
			copies[symbol] = fmt.Sprintf("%s#%011d=#", name, symbol)
		}
		taken[name] = true
	}
	return copies
}
