package objfile

import "bytes"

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
	return err != nil || s.picks(f) || f.Err() != nil
}

func (s Screen) picks(f *File) bool {
	suspects := map[ref]bool{}
	first, definitions := f.symbolsBefore(blockNonPackageDefs), f.definitions()
	for symbol := first; symbol < f.symbolsBefore(blockRefFlags); symbol++ {
		name, ok := s.candidate(f.name(symbol))
		if !ok {
			continue
		}
		if symbol < definitions && s.Defines(name) && f.isFunc(symbol) {
			return true
		}
		if s.Calls(name) {
			suspects[ref{packageNone, uint32(symbol - first)}] = true
		}
	}
	for at := f.offsets[blockRefNames]; at+refNameSize <= f.offsets[blockEnd]; at += refNameSize {
		if name, ok := s.candidate(f.text(at + 8)); ok && s.Calls(name) {
			suspects[readRef(f.data[at:])] = true
		}
	}
	if len(suspects) == 0 {
		return false
	}
	for _, fn := range f.Funcs() {
		for rest := fn.relocs(); len(rest) >= relocSize; rest = rest[relocSize:] {
			if suspects[readRef(rest[15:])] {
				return true
			}
		}
	}
	return false
}

func (s Screen) candidate(name []byte) (string, bool) {
	for _, prefix := range s.Prefixes {
		if bytes.HasPrefix(name, prefix) {
			// A deferred call can reach its callee through this func value alone.
			return string(bytes.TrimSuffix(name, []byte("·f"))), true
		}
	}
	return "", false
}
