package objfile

import (
	"bytes"
	"slices"
)

// A Screen picks out the packages whose plain object file cannot settle a
// verdict, so that only those pay for diagnostics. It may pick too many, never
// too few: every reference from code counts as a call.
type Screen struct {
	// Prefixes start every symbol that Calls or Defines can accept.
	Prefixes [][]byte
	// Calls accepts a function that must not be called.
	Calls func(symbol string) bool
	// Defines accepts an instance of a generic function that must be judged.
	Defines func(symbol string) bool
}

// Picks reports whether the object in an archive member needs diagnostics, as
// one in an unknown format does.
func (s Screen) Picks(member []byte) bool {
	f, err := Parse(member)
	if err != nil {
		return true
	}
	used, defined := f.Uses(s.Prefixes, s.Calls)
	return len(used) > 0 || slices.ContainsFunc(defined, s.Defines) || f.Err() != nil
}

// Uses returns, of the symbols that start with a prefix, those of other packages
// that the code refers to and that wanted accepts, and the instances and
// wrappers that the object defines.
func (f *File) Uses(prefixes [][]byte, wanted func(symbol string) bool) (used, defined []string) {
	suspects := map[ref]string{}
	first, definitions := f.symbolsBefore(blockNonPackageDefs), f.definitions()
	for symbol := first; symbol < f.symbolsBefore(blockRefFlags); symbol++ {
		name, ok := candidate(f.name(symbol), prefixes)
		if ok && symbol < definitions && f.isFunc(symbol) {
			defined = append(defined, name)
		}
		if ok && wanted(name) {
			suspects[ref{packageNone, uint32(symbol - first)}] = name
		}
	}
	for at := f.offsets[blockRefNames]; at+refNameSize <= f.offsets[blockEnd]; at += refNameSize {
		if name, ok := candidate(f.text(at+8), prefixes); ok && wanted(name) {
			suspects[readRef(f.data[at:])] = name
		}
	}
	if len(suspects) == 0 {
		return nil, defined
	}
	for _, fn := range f.Funcs() {
		for rest := fn.relocs(); len(rest) >= relocSize; rest = rest[relocSize:] {
			if name, ok := suspects[readRef(rest[15:])]; ok {
				used = append(used, name)
			}
		}
	}
	return used, defined
}

func candidate(name []byte, prefixes [][]byte) (string, bool) {
	for _, prefix := range prefixes {
		if bytes.HasPrefix(name, prefix) {
			// A deferred call can reach its callee through this func value alone.
			return string(bytes.TrimSuffix(name, []byte("·f"))), true
		}
	}
	return "", false
}
