package hotspots

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// sample takes an inline stack, innermost first.
func sample(weight int64, stack ...string) *profile.Sample {
	at := new(profile.Location)
	for _, name := range stack {
		at.Line = append(at.Line, profile.Line{Function: &profile.Function{Name: name}})
	}
	caller := &profile.Location{Line: []profile.Line{{Function: &profile.Function{Name: "main.main"}}}}
	return &profile.Sample{Value: []int64{weight}, Location: []*profile.Location{at, caller}}
}

func TestHottest(t *testing.T) {
	p := weigh([]*profile.Sample{
		sample(50, "x/a.leaf", "x/a.(*T).Loop"),
		sample(20, "x/b%2ev2.Sort[...].func1"),
		sample(10, "x/b%2ev2.Sort[...]-range1"),
		sample(19, "runtime.mallocgc"),
		sample(1, "x/a.leaf2", "x/a.cold"),
		sample(-5, "x/a.subtracted"),
	}, 0)
	own := p.Within(func(pkg string) bool { return pkg == "x/a" })
	for _, test := range []struct {
		profile *Profile
		percent float64
		want    map[string][]string
	}{
		{p, 50, map[string][]string{"x/a": {"T.Loop", "leaf"}}},
		{p, 80, map[string][]string{"x/a": {"T.Loop", "leaf"}, "x/b.v2": {"Sort"}}},
		{p, 81, map[string][]string{"x/a": {"T.Loop", "leaf"}, "x/b.v2": {"Sort"}, "runtime": {"mallocgc"}}},
		{p, 100, map[string][]string{"x/a": {"T.Loop", "cold", "leaf", "leaf2"}, "x/b.v2": {"Sort"}, "runtime": {"mallocgc"}}},
		{own, 98, map[string][]string{"x/a": {"T.Loop", "leaf"}}},
		{new(Profile), 100, map[string][]string{}},
	} {
		if got := ByPackage(test.profile.Hottest(test.percent)); !reflect.DeepEqual(got, test.want) {
			t.Errorf("Hottest(%v) = %v, want %v", test.percent, got, test.want)
		}
	}
}

// calls takes frames as NAME:LINE, innermost first. A "+" after one says that it was inlined into the next.
func calls(weight int64, frames string) *profile.Sample {
	s, at := &profile.Sample{Value: []int64{weight}}, new(profile.Location)
	for text := range strings.FieldsSeq(frames) {
		text, inlined := strings.CutSuffix(text, "+")
		name, number, _ := strings.Cut(text, ":")
		line, _ := strconv.ParseInt(number, 10, 64)
		at.Line = append(at.Line, profile.Line{Function: &profile.Function{Name: name, StartLine: line / 10 * 10}, Line: line})
		if !inlined {
			s.Location, at = append(s.Location, at), new(profile.Location)
		}
	}
	return s
}

func TestLines(t *testing.T) {
	p := weigh([]*profile.Sample{
		calls(1, "a.F:11"),
		calls(2, "a.small:21+ a.F:11"),
		calls(4, "a.(*T).M:31 a.F:11 a.F:11"),
		calls(8, "a.leaf:41 a.(*T).M:32 a.F:11"),
		calls(1, "a.F.func1:23 a.F:12"),
	}, 0)
	want := map[int]*Line{
		111: {1. / 16, 3. / 16, 15. / 16, []Callee{
			{Name{"a", "T.M"}, "a.(*T).M", false, 12. / 16, 4. / 16},
			{Name{"a", "small"}, "a.small", true, 2. / 16, 2. / 16},
		}},
		112: {0, 0, 1. / 16, []Callee{{Name{"a", "F"}, "a.F.func1", false, 1. / 16, 1. / 16}}},
		123: {1. / 16, 1. / 16, 1. / 16, nil},
	}
	got := p.Lines(Name{"a", "F"}, 110)
	for number, line := range want {
		if !reflect.DeepEqual(got[number], line) || len(got) != len(want) {
			t.Errorf("line %d of %d is %+v, want %+v", number, len(got), got[number], line)
		}
	}
}

func TestAllocations(t *testing.T) {
	p := weigh([]*profile.Sample{
		calls(4, "runtime.nextFree:1 runtime.mallocgc:1 fmt.Sprint:1 a.F:11"),
		calls(2, "runtime.memmove:1 runtime.growslice:1 a.add:21+ a.F:12"),
		calls(1, "runtime.mapassign:1 a.F:13"),
		calls(1, "runtime.mallocgc:1 testing.run:1"),
	}, 0)
	want := []Allocation{{Name{"a", "F"}, 11, "fmt.Sprint", 0.5, 0}, {Name{"a", "add"}, 21, "runtime.growslice", 0.25, 0.25}}
	if got := p.Allocations(func(pkg string) bool { return pkg == "a" }); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func write(t *testing.T, data []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "cpu.pprof")
	if err := os.WriteFile(name, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// The whole loop is in the inlined function. Which of its instructions the
// samples land on depends on the processor, and some put them all on the counter.
func mix(x uint64) uint64 {
	for range 300_000_000 {
		x = (x ^ x>>31) * 0x9e3779b97f4a7c15
	}
	return x
}

//go:noinline
func spin(x uint64) uint64 { return mix(x) }

func TestReadProfileOfTheRuntime(t *testing.T) {
	var data bytes.Buffer
	if err := pprof.StartCPUProfile(&data); err != nil {
		t.Fatal(err)
	}
	runtime.KeepAlive(spin(1))
	pprof.StopCPUProfile()
	p, err := Read(write(t, data.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	got := ByPackage(p.Hottest(100))[reflect.TypeFor[Func]().PkgPath()]
	if !slices.Contains(got, "mix") || !slices.Contains(got, "spin") {
		t.Errorf("hot functions are %v, want mix and spin among them", got)
	}
}

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestReadRefuses(t *testing.T) {
	var heap bytes.Buffer
	if err := pprof.WriteHeapProfile(&heap); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"empty":         {nil, "not a pprof profile"},
		"text":          {[]byte("BenchmarkX-8 100 12 ns/op\n"), "not a pprof profile"},
		"heap profile":  {heap.Bytes(), "not a CPU profile"},
		"cut short":     {heap.Bytes()[:heap.Len()/2], "damaged"},
		"only magic":    {heap.Bytes()[:3], "damaged"},
		"zipped twice":  {zipped(heap.Bytes()), "not a pprof profile"},
		"huge":          {make([]byte, maxBytes+1), "limit of 64 MiB"},
		"gzip bomb":     {bytes.Repeat(zipped(make([]byte, 1<<20)), 4096), "limit of 64 MiB"},
		"empty samples": {zipped(bytes.Repeat([]byte{0x12, 0}, maxRecords+1)), "limit of 2000000 records"},
	} {
		if _, err := Read(write(t, test.data)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got error %v, want %q", name, err, test.want)
		}
	}
}

func TestCallers(t *testing.T) {
	p := weigh([]*profile.Sample{
		calls(1, "a.F:11 a.G:21"),
		calls(1, "a.small:41+ a.F:12 a.G:21"),
		calls(2, "a.F:11 a.H:31+ a.G:22"),
		calls(2, "a.F:11+ a.G:23"),
		calls(2, "b.below:51 a.F:13 a.G:21"),
	}, 0)
	want := []Caller{{Name{"a", "G"}, 21, 0.25}, {Name{"a", "H"}, 31, 0.25}}
	if got := p.Callers(Name{"a", "F"}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if f, inB := p.Func(Name{"a", "F"}), p.Beneath(func(pkg string) bool { return pkg == "b" }); f.WithCallees != 1 || inB != 0.25 {
		t.Errorf("got %+v, and %v beneath b", f, inB)
	}
}
