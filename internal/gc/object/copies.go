package object

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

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
// them apart by a hash that it leaves out of the object file, so each gets its
// number in the hash's place.
func (f *file) nameCopies() map[int]string {
	// Function descriptions are in the order of compiling: a function, then its closures.
	type described struct{ symbol, info int }
	var funcs []described
	for _, symbol := range f.funcs() {
		info, _ := f.aux(symbol, auxFuncInfo, 0)
		funcs = append(funcs, described{symbol, info})
	}
	slices.SortFunc(funcs, func(a, b described) int { return cmp.Compare(a.info, b.info) })

	copies, originals := map[int]string{}, map[string]int{}
	rename := func(symbol int) { copies[symbol] = fmt.Sprintf("%s#%011d=#", f.name(symbol), symbol) }
	var holder []byte
	for _, fn := range funcs {
		name := f.name(fn.symbol)
		if !f.isHashed(fn.symbol) {
			holder = name
			continue
		}
		rest, inHolder := bytes.CutPrefix(name, holder)
		if inHolder = inHolder && len(rest) > 0 && (rest[0] == '.' || rest[0] == '-'); !inHolder && !inInitializer(name) {
			rename(fn.symbol)
			continue
		}
		// A copy inside the same function is compiled before its original.
		if earlier, ok := originals[string(name)]; ok {
			rename(earlier)
		}
		originals[string(name)] = fn.symbol
	}
	return copies
}

// inInitializer recognises the closure of a package's variable, which follows no function of its own.
func inInitializer(closure []byte) bool {
	if !bytes.Contains(closure, []byte(".init")) {
		return false
	}
	_, name := sym.Split(string(closure))
	return sym.TrimClosure(name) == "init"
}
