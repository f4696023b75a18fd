// Each function Good... must hold nogarbage and be measured to allocate nothing.
// Each function Bad... must fail it and be measured to allocate. The test lists
// them in probes.go, and this program prints what it measures.
package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

var (
	data   = []byte(strings.Repeat("0123456789", 30))
	text   = string(data)
	number = int64(1234567890123)
	yes    = true

	buf  []byte
	sink any
	size int
)

func main() {
	for _, name := range slices.Sorted(maps.Keys(probes)) {
		probe := probes[name]
		// The first calls fill the buffers and pools.
		for range 100 {
			probe()
		}
		fmt.Println(name, testing.AllocsPerRun(100, probe))
	}
}
