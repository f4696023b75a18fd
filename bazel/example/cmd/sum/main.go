// Sum adds up the signed varints in a string.
package main

import "example.com/sum/varint"

func main() {
	var sum int64
	for rest := []byte("\x02\x03\xac\x02"); ; {
		value, length := varint.Decode(rest)
		if length == 0 {
			break
		}
		sum, rest = sum+varint.Signed(value), rest[length:]
	}
	println(sum)
}
