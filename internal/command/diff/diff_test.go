package diff

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/hotspots"
)

// These tests need no compiler. Each side is a list of made-up functions of a
// package p, written as the JSON of a facts file without the fields that side fills in.

// side returns a snapshot of functions such as `F "bounds":[{"line":2}]`, which all start on line 1.
func side(t *testing.T, goVersion string, funcs []string) *snapshot {
	t.Helper()
	p := &facts.Package{Path: "p", ID: "p", Go: goVersion}
	for _, text := range funcs {
		symbol, fields, _ := strings.Cut(text, " ")
		name, _, _ := strings.Cut(symbol, "[")
		fn := &facts.Func{Name: name, Symbol: "p." + symbol, Pos: facts.Pos{File: "p.go", Line: 1}}
		decoder := json.NewDecoder(strings.NewReader("{" + strings.ReplaceAll(fields, `"line"`, `"file":"p.go","line"`) + "}"))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(fn); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		p.Funcs = append(p.Funcs, fn)
	}
	return snapshotOfFacts(goVersion, []*facts.Package{p}, func(string) string { return "." })
}

// lines returns a line for each change and each note.
func lines(r *Report) (list []string) {
	for _, c := range r.Changes {
		status := string(c.Status)
		if c.Worse {
			status = "worse"
		}
		list = append(list, fmt.Sprintf("%s %s %d: %s", status, c.Kind, c.Line, c.headline()))
		for _, note := range c.Related {
			list = append(list, fmt.Sprintf("  %d: %s", note.Line, note.Message))
		}
	}
	return list
}

const (
	twoCalls    = `"calls":[{"callee":"q.A","line":2},{"callee":"q.B","line":3}]`
	oneCheck    = `"bounds":[{"line":2}]`
	callsGet    = `"calls":[{"callee":"p.get","line":4}]`
	inlinesGet  = `"inlined":[{"func":"p.get","parent":-1,"line":4}]`
	checkViaGet = `"bounds":[{"line":4,"stack":[{"func":"p.F"},{"func":"p.get"}]}]`
	inlinable   = `"inlinable":true,"cost":70`
	tooCostly   = `"cost":90,"budget":80,"reason":"too costly"`
)

func TestChanges(t *testing.T) {
	for _, test := range []struct {
		name           string
		old, now, want []string
		// newGo is the release of the new side, if that differs.
		newGo string
	}{
		{name: "moved code is no change", old: []string{`F ` + oneCheck}, now: []string{`F "line":11,"bounds":[{"line":12}]`}},
		{name: "a receiver may become a pointer", old: []string{`T.M ` + oneCheck}, now: []string{`(*T).M ` + oneCheck}},
		{
			name: "a rename does not hide a regression",
			old:  []string{`F ` + twoCalls}, now: []string{`G ` + twoCalls + `,` + oneCheck},
			want: []string{"regressed bounds 2: G has 1 bounds check, was 0", "  2: bounds check", "changed renamed 1: G was F"},
		},
		{
			name: "unlike functions are not paired",
			old:  []string{`Same`, `F ` + twoCalls}, now: []string{`Same`, `G "size":9,` + oneCheck},
			want: []string{"changed added 1: G is new, with 1 bounds check", "changed removed 1: F is no longer compiled"},
		},
		{
			name: "shapes are paired by their types",
			old:  []string{`F[go.shape.int] ` + oneCheck, `F[go.shape.string]`}, now: []string{`F[go.shape.string]`, `F[go.shape.int] ` + oneCheck, `F[go.shape.bool]`},
			want: []string{"changed added 1: F[bool] is new"},
		},
		{
			name: "a check moves into a loop",
			old:  []string{`F ` + oneCheck}, now: []string{`F "bounds":[{"line":3,"loop":true}]`},
			want: []string{"regressed bounds 3: F has 1 bounds check in a loop, was 0", "  3: bounds check, in a loop"},
		},
		{
			name: "two checks replace one in a loop",
			old:  []string{`F "bounds":[{"line":4,"loop":true}]`}, now: []string{`F "bounds":[{"line":2},{"line":3}]`},
			want: []string{"improved bounds 1: F has 0 bounds checks in a loop, was 1"},
		},
		{name: "init is exempt", old: []string{`Same`, `init`}, now: []string{`Same`, `init ` + oneCheck}},
		{
			name: "a new allocation",
			old:  []string{`F`}, now: []string{`F "calls":[{"callee":"runtime.newobject","line":2,"pc":8}],"escapes":[{"what":"x","pc":8,"moved":true,"allocated":true}]`},
			want: []string{"regressed alloc 2: F has 1 allocation, was 0", "  2: x is moved to the heap"},
		},
		{
			name: "a value leaves the stack, with the same call",
			old:  []string{`F "calls":[{"callee":"runtime.concatstring2","line":2}]`},
			now:  []string{`F "calls":[{"callee":"runtime.concatstring2","line":2}],"escapes":[{"what":"a + b","allocated":true}]`},
			want: []string{"regressed alloc 2: F has 1 value on the heap, was 0", "  2: a + b escapes to the heap"},
		},
		{
			name: "only an exported function regresses by a leak",
			old:  []string{`Put`, `put`}, now: []string{`Put "leaks":[{"param":"p","flow":[{"text":"last = p","line":2}]}]`, `put "leaks":[{"param":"p"}]`},
			want: []string{"regressed leak 1: Put now leaks p to the heap", "  2: flows through last = p"},
		},
		{name: "a renamed parameter leaks no more", old: []string{`Put "leaks":[{"param":"p"}]`}, now: []string{`Put "leaks":[{"param":"data"}]`}},
		{
			name: "a frame must double and grow by 1 KiB",
			old:  []string{`A "frame":1024`, `B "frame":1025`, `C "frame":8`}, now: []string{`A "frame":2048`, `B "frame":2049`, `C "frame":1031`},
			want: []string{"regressed frame 1: A has a frame of 2048 bytes, was 1024"},
		},
		{
			name: "the calls are listed under a callee that stopped inlining",
			old:  []string{`get ` + inlinable + `,` + oneCheck, `F ` + inlinesGet + `,` + checkViaGet}, now: []string{`get ` + tooCostly + `,` + oneCheck, `F ` + callsGet},
			want: []string{"regressed inlinable 1: get stopped inlining: too costly; its cost was 70", "  4: a call remains in F"},
		},
		{
			name: "a check that comes with a newly inlined callee is not new",
			old:  []string{`get ` + tooCostly + `,` + oneCheck, `F ` + callsGet}, now: []string{`get ` + inlinable + `,` + oneCheck, `F ` + inlinesGet + `,` + checkViaGet},
			want: []string{"improved inlinable 1: get began inlining at cost 70; before: too costly", "  4: now inlined in F"},
		},
		{
			name: "a caller stops inlining by itself",
			old:  []string{`F ` + inlinesGet}, now: []string{`F ` + callsGet},
			want: []string{"regressed inline 4: F no longer inlines get"},
		},
		{name: "one more call is only an edit", old: []string{`F ` + inlinesGet}, now: []string{`F ` + inlinesGet + `,` + callsGet}},
		{
			name: "a callee that regressed takes the blame",
			old:  []string{`get`, `F ` + inlinesGet}, now: []string{`get ` + oneCheck, `F ` + inlinesGet + `,` + checkViaGet},
			want: []string{"regressed bounds 2: get has 1 bounds check, was 0", "  2: bounds check", "  4: this also affects F"},
		},
		{
			name: "a callee that is unchanged does not",
			old:  []string{`get ` + oneCheck, `F ` + inlinesGet}, now: []string{`get ` + oneCheck, `F ` + inlinesGet + `,` + checkViaGet},
			want: []string{"regressed bounds 4: F has 1 bounds check, was 0", "  4: bounds check, from the inlined get"},
		},
		{
			name: "other kinds are listed and pass",
			old:  []string{`F`}, now: []string{`F "calls":[{"kind":"dynamic","line":2},{"callee":"p.g","kind":"deferred","line":3},{"callee":"p.g","kind":"deferred","line":5}]`},
			want: []string{"worse dynamic 2: F has 1 dynamic call, was 0", "  2: dynamic call", "worse defer 3: F has 1 defer, was 0", "  3: defer"},
		},
		{
			name: "a gap is unproven",
			old:  []string{`F "gaps":[{"kind":"listing","text":"what?"}]`}, now: []string{`F`},
			want: []string{"unproven gap 1: cannot compare F: the compiler's output for go1.26.0 was not understood (what?): upgrade gcgate"},
		},
		{
			name: "so is an unknown runtime function in a new release", newGo: "go1.99.0",
			old: []string{`F`}, now: []string{`F "calls":[{"callee":"runtime.novel","line":2}]`},
			want: []string{"unproven gap 2: cannot compare F: it now calls runtime.novel, which gcgate does not know: upgrade gcgate"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.newGo == "" {
				test.newGo = "go1.26.0"
			}
			r, err := compareSnapshots(side(t, "go1.26.0", test.old), side(t, test.newGo, test.now), Options{FailOn: DefaultKinds()})
			if err != nil {
				t.Fatal(err)
			}
			if got := lines(r); !slices.Equal(got, test.want) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(test.want, "\n"))
			}
			fails := func(line string) bool {
				return strings.HasPrefix(line, "regressed") || strings.HasPrefix(line, "unproven")
			}
			if want := slices.ContainsFunc(test.want, fails); r.Failed() != want {
				t.Errorf("Failed() = %t, want %t", r.Failed(), want)
			}
		})
	}
}

// cpuProfile returns a profile with so many samples in each stack, which is written as "caller callee".
func cpuProfile(t *testing.T, samples map[string]int64) *hotspots.Profile {
	t.Helper()
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples"}}}
	for stack, count := range samples {
		sample := &profile.Sample{Value: []int64{count}}
		for _, name := range slices.Backward(strings.Fields(stack)) {
			fn := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			at := &profile.Location{ID: fn.ID, Line: []profile.Line{{Function: fn}}}
			p.Function = append(p.Function, fn)
			p.Location = append(p.Location, at)
			sample.Location = append(sample.Location, at)
		}
		p.Sample = append(p.Sample, sample)
	}
	var data strings.Builder
	name := filepath.Join(t.TempDir(), "cpu.pprof")
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(data.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	read, err := hotspots.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestOnlyHotCodeFails(t *testing.T) {
	old := side(t, "go1.26.0", []string{`Hot`, `Cool`, `Waits`, `get`, `F ` + inlinesGet})
	now := side(t, "go1.26.0", []string{
		`Hot ` + oneCheck, `Cool ` + oneCheck, `Waits "calls":[{"callee":"runtime.newobject","line":3}],` + oneCheck,
		`get ` + oneCheck, `F ` + inlinesGet + `,` + checkViaGet,
	})
	opts := Options{FailOn: DefaultKinds(), Profile: cpuProfile(t, map[string]int64{"p.Hot": 10, "p.Cool": 9, "p.F": 200, "p.Waits q.Slow": 781})}
	r, err := compareSnapshots(old, now, opts)
	if err != nil {
		t.Fatal(err)
	}
	got := slices.DeleteFunc(lines(r), func(line string) bool { return strings.HasPrefix(line, " ") })
	want := []string{
		// The time in callees counts for an allocation, but not for a bounds check.
		"regressed alloc 3: Waits has 1 allocation, was 0 (78.1% of the profile)",
		// get has no samples of its own, but F has its check too.
		"regressed bounds 2: get has 1 bounds check, was 0 (20% of the profile)",
		"regressed bounds 2: Hot has 1 bounds check, was 0 (1% of the profile)",
		"worse bounds 2: Cool has 1 bounds check, was 0 (0.9% of the profile)",
		"worse bounds 2: Waits has 1 bounds check, was 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}

	opts.Profile = cpuProfile(t, map[string]int64{"q.Other": 1})
	if _, err := compareSnapshots(old, now, opts); err == nil || !strings.Contains(err.Error(), "no samples") {
		t.Errorf("a profile of another program gave the error %v", err)
	}
}

func TestNothingInCommonIsAnError(t *testing.T) {
	_, err := compareSnapshots(side(t, "go1.26.0", []string{`F ` + twoCalls}), side(t, "go1.26.0", []string{`G "size":9`}), Options{})
	if err == nil || !strings.Contains(err.Error(), "no function in common") {
		t.Errorf("got the error %v", err)
	}
}
