// Command mkprofile writes a CPU profile with exact weights, for script tests.
//
//	mkprofile FILE WEIGHT:FUNC[<CALLER...]...
//
// Each CALLER is a function into which the one before it was inlined.
package main

import (
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"
)

func main() {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}}
	for _, arg := range os.Args[2:] {
		text, stack, _ := strings.Cut(arg, ":")
		weight, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			log.Fatal(err)
		}
		at := &profile.Location{ID: uint64(len(p.Location) + 1)}
		for name := range strings.SplitSeq(stack, "<") {
			fn := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			p.Function, at.Line = append(p.Function, fn), append(at.Line, profile.Line{Function: fn})
		}
		p.Location = append(p.Location, at)
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{at}, Value: []int64{weight}})
	}
	f, err := os.Create(os.Args[1])
	if err == nil {
		err = p.Write(f)
	}
	if err != nil {
		log.Fatal(err)
	}
}
