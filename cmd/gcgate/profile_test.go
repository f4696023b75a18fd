package main

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"
	"github.com/rogpeppe/go-internal/testscript"
)

// cmdProfile is "profile FILE SAMPLES": write a CPU profile from text. Each line is a
// weight and a stack, innermost first. A frame is SYMBOL:LINE, or SYMBOL:START:LINE with the
// line of its declaration. A "+" after one says that it was inlined into the next.
func cmdProfile(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: profile FILE SAMPLES")
	}
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		ts.Check(err)
		return n
	}
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}}
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		words := strings.Fields(line)
		sample, at := &profile.Sample{Value: []int64{number(words[0])}}, new(profile.Location)
		for _, frame := range words[1:] {
			frame, inlined := strings.CutSuffix(frame, "+")
			parts := strings.Split(frame, ":")
			fn := &profile.Function{ID: uint64(len(p.Function) + 1), Name: parts[0]}
			if len(parts) == 3 {
				fn.StartLine = number(parts[1])
			}
			if strings.Contains(fn.Name, ".Benchmark") {
				fn.Filename = "bench_test.go"
			}
			p.Function, at.Line = append(p.Function, fn), append(at.Line, profile.Line{Function: fn, Line: number(parts[len(parts)-1])})
			if !inlined {
				at.ID = uint64(len(p.Location) + 1)
				p.Location, sample.Location, at = append(p.Location, at), append(sample.Location, at), new(profile.Location)
			}
		}
		p.Sample = append(p.Sample, sample)
	}
	var data bytes.Buffer
	ts.Check(p.Write(&data))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data.Bytes(), 0o666))
}
