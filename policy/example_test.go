package policy_test

import (
	"fmt"
	"log"

	"github.com/gcgate/gcgate/policy"
)

// This finds out which rules speak of a function.
func ExampleParse() {
	const text = `
[[rule]]
name     = "the decoder must inline"
packages = ["example.com/m/codec/..."]
funcs    = ["(*Reader).next*"]
require  = ["inline"]
`
	p, err := policy.Parse(policy.FileName, []byte(text), []policy.Check{{Name: "inline"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range p.Rules {
		if r.Covers(policy.Package{Path: "example.com/m/codec"}, p.Dir) && r.Funcs[0].Match("Reader.nextByte") {
			fmt.Println(r.Name)
		}
	}
	// Output: the decoder must inline
}
