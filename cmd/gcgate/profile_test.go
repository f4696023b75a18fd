package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"
	"github.com/rogpeppe/go-internal/testscript"
)

// cmdProfile is "profile FILE SAMPLES": write a CPU profile from text. Each line is a
// weight and a stack, innermost first. A frame is SYMBOL:LINE, or SYMBOL:START:LINE with the
// line of its declaration. SYMBOL can end in "=FILE". A "+" after one says that it was inlined into the next.
func cmdProfile(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: profile FILE SAMPLES")
	}
	writeProfile(ts, args[0], ts.ReadFile(args[1]))
}

// cmdMkProfile is "mkprofile FILE WEIGHT:FUNC[<CALLER...]...": write a CPU profile
// without lines. Each CALLER is a function into which the one before it was inlined.
func cmdMkProfile(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: mkprofile FILE WEIGHT:FUNC[<CALLER...]...")
	}
	var samples strings.Builder
	for _, arg := range args[1:] {
		weight, stack, _ := strings.Cut(arg, ":")
		fmt.Fprintf(&samples, "%s %s:0\n", weight, strings.ReplaceAll(stack, "<", ":0+ "))
	}
	writeProfile(ts, args[0], samples.String())
}

// cmdHotCall is "hotcall FILE CALLER CALLEE": write a CPU profile that is all
// one call, on the line after the caller's declaration.
func cmdHotCall(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: hotcall FILE CALLER CALLEE")
	}
	writeProfile(ts, args[0], fmt.Sprintf("100 %s:1:2 %s:1:2\n", args[2], args[1]))
}

// writeProfile writes samples, in the form that cmdProfile describes, to file.
func writeProfile(ts *testscript.TestScript, file, samples string) {
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		ts.Check(err)
		return n
	}
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}}
	for line := range strings.Lines(samples) {
		words := strings.Fields(line)
		sample, at := &profile.Sample{Value: []int64{number(words[0])}}, new(profile.Location)
		for _, frame := range words[1:] {
			frame, inlined := strings.CutSuffix(frame, "+")
			parts := strings.Split(frame, ":")
			fn := &profile.Function{ID: uint64(len(p.Function) + 1), Name: parts[0]}
			fn.Name, fn.Filename, _ = strings.Cut(fn.Name, "=")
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
	ts.Check(os.WriteFile(ts.MkAbs(file), data.Bytes(), 0o666))
}
