package facts_test

import (
	"fmt"
	"log"

	"github.com/gcgate/gcgate/facts"
)

// This lists the bounds checks in a file that "gcgate facts -o" wrote.
func ExampleReadFile() {
	pkg, err := facts.ReadFile("testdata/first.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, fn := range pkg.Funcs {
		for code := range fn.Code() {
			for _, site := range code.Bounds {
				fmt.Println(site.Pos, "in", fn.Name)
			}
		}
	}
	// Output: a.go:3:35 in First
}
