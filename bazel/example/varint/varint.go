// Package varint decodes variable-length integers.
package varint

// Decode returns the integer at the start of b and its length, which is 0 if b ends too soon.
func Decode(b []byte) (value uint64, length int) {
	for i := 0; i < len(b); i++ {
		value |= uint64(b[i]&0x7f) << (7 * uint(i))
		if b[i] < 0x80 {
			return value, i + 1
		}
	}
	return 0, 0
}

// Signed undoes zigzag encoding.
//
//gcgate:inline
func Signed(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
