package main

// This file holds nogarbage and max_allocs against the real allocator. It generates
// programs, has gcgate judge them, and runs them with testdata/garbageoracle.
// For a long run, or to see one program again:
//
//	go test ./cmd/gcgate -v -timeout 0 -run 'TestGarbageOracle$' -garbage.seeds 20000
//	go test ./cmd/gcgate -v -run 'TestGarbageOracle$' -garbage.first 1234 -garbage.seeds 1 -garbage.alarms

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

var (
	garbageFirst  = flag.Uint64("garbage.first", 1, "the first seed of TestGarbageOracle")
	garbageSeeds  = flag.Uint64("garbage.seeds", 200, "how many programs TestGarbageOracle generates")
	garbageBinary = flag.String("garbage.gcgate", "", "the absolute path of the gcgate that judges them, if not the one in this tree")
	garbageAlarms = flag.Bool("garbage.alarms", false, "log each false alarm on a program without a slip, with its source")
)

const (
	garbageBatch     = 250 // programs in one package
	garbageMaxAllocs = 2   // as in testdata/garbageoracle/gcgate.toml
)

// TestGarbageOracle fails if a generated function holds a check and allocates more than that allows.
func TestGarbageOracle(t *testing.T) {
	t.Parallel()
	tally := garbageTally{silent: map[string]int{}}
	end := *garbageFirst + *garbageSeeds
	for first := *garbageFirst; first < end; first += garbageBatch {
		t.Run(fmt.Sprint("from", first), func(t *testing.T) {
			programs := generateGarbagePrograms(t, first, min(first+garbageBatch, end), testenv.Go(t).AtLeast("go1.27"))
			run := judgeAndRun(t, programs)
			for _, p := range programs {
				tally.addNoGarbage(t, p, run)
				tally.addMaxAllocs(t, p, run)
			}
		})
	}
	tally.report(t)
}

func generateGarbagePrograms(t *testing.T, first, end uint64, go127 bool) (programs []garbageProgram) {
	t.Helper()
	for seed := first; seed < end; seed++ {
		p, err := generateGarbageProgram(seed, go127)
		if err != nil {
			t.Fatal(err)
		}
		programs = append(programs, p)
	}
	return programs
}

// A garbageKey names a function or a program, and a check or a measure of it.
type garbageKey struct{ name, what string }

type garbageRun struct {
	findings map[garbageKey]string // a message for each check that does not hold
	measured map[garbageKey]int    // see testdata/garbageoracle/main.go
}

func judgeAndRun(t *testing.T, programs []garbageProgram) garbageRun {
	files := map[string]string{"go.mod": "module example.com/m\n\ngo " + strings.TrimPrefix(testenv.Go(t).Release(), "go") + "\n"}
	list, funcs := "", 0
	for _, p := range programs {
		files[fmt.Sprintf("p/seed%d.go", p.seed)] = p.source
		list += fmt.Sprintf("\tadd(\"%d\", p.Setup%[1]d, p.%s)\n", p.seed, strings.Join(p.funcs, ", p."))
		funcs += len(p.funcs)
	}
	files["list.go"] = "package main\n\nimport \"example.com/m/p\"\n\nfunc init() {\n" + list + "}\n"
	m := newScratchModule(t, "garbageoracle", files)
	executable := filepath.Join(m.dir, "program.exe")
	m.output("go", "build", "-gcflags=-dwarf=false", "-ldflags=-s -w", "-o", executable, ".")

	var verdict checkVerdict
	out := m.run([]int{0, 1}, cmp.Or(*garbageBinary, filepath.Join(binDir, "gcgate")), "check", "-format=json", "./p")
	if err := json.Unmarshal(out, &verdict); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	run := garbageRun{findings: map[garbageKey]string{}, measured: map[garbageKey]int{}}
	var failing []string
	for _, f := range verdict.Findings {
		name, _, _ := strings.Cut(f.Func, ".") // A function literal counts for the function that has it.
		run.findings[garbageKey{name, f.Check}] = f.Message
		if f.Check == "nogarbage" {
			failing = append(failing, name)
		}
	}
	// A function without a finding is taken to hold, so none may have been skipped.
	if verdict.Summary.Held+len(run.findings) != 2*funcs {
		t.Errorf("of two checks on %d functions, %d held and %d have findings", funcs, verdict.Summary.Held, len(run.findings))
	}

	for line := range strings.Lines(string(m.output(executable, failing...))) {
		var key garbageKey
		var n int
		if _, err := fmt.Sscan(line, &key.name, &key.what, &n); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		run.measured[key] = n
	}
	return run
}

// garbageCounts sorts the verdicts of one check by what the run showed.
type garbageCounts struct {
	held, confirmed, falseAlarms int
}

type garbageTally struct {
	funcs                int
	noGarbage, maxAllocs garbageCounts
	// unrun counts the functions of which no call succeeded.
	unrun int
	// correct counts the functions that have no slip in their program and make no garbage.
	correct, correctFailed int
	// silent counts the silent passes by their slip.
	silent map[string]int
}

func (tally *garbageTally) silentPass(t *testing.T, p garbageProgram, what string) {
	slip := cmp.Or(p.slip, "none")
	tally.silent[slip]++
	t.Errorf("silent pass at seed %d: %s\nslip: %s\n%s", p.seed, what, slip, p.source)
}

func (tally *garbageTally) addNoGarbage(t *testing.T, p garbageProgram, run garbageRun) {
	seed := strconv.FormatUint(p.seed, 10)
	var held []string
	reported := false
	for _, name := range p.funcs {
		tally.funcs++
		message, failed := run.findings[garbageKey{name, "nogarbage"}]
		warm, ran := run.measured[garbageKey{name, "warm"}]
		// A function can be at fault without allocating, if it drops what another has grown.
		suspect := warm > 0 || run.measured[garbageKey{seed, "all"}] > 0
		switch {
		case !ran:
			tally.unrun++
			continue
		case !failed:
			tally.noGarbage.held++
			held = append(held, name)
			if warm > 0 && !reported {
				reported = true
				tally.silentPass(t, p, fmt.Sprintf("%s holds nogarbage, but warm calls allocate (%d times in the window)", name, warm))
			}
		case suspect:
			tally.noGarbage.confirmed++
		default:
			tally.noGarbage.falseAlarms++
		}
		if p.slip == "" && !suspect {
			tally.correct++
			if failed {
				tally.correctFailed++
			}
			if failed && *garbageAlarms {
				t.Logf("false alarm at seed %d: %s: %s\n%s", p.seed, name, message, p.source)
			}
		}
	}
	if n := run.measured[garbageKey{seed, "held"}]; n > 0 && !reported {
		tally.silentPass(t, p, fmt.Sprintf("%s hold nogarbage, but allocate when called in turn (%d times in the window)", strings.Join(held, " and "), n))
	}
}

func (tally *garbageTally) addMaxAllocs(t *testing.T, p garbageProgram, run garbageRun) {
	for _, name := range p.funcs {
		_, failed := run.findings[garbageKey{name, "max_allocs"}]
		switch cold, ran := run.measured[garbageKey{name, "cold"}]; {
		case !ran:
			t.Fatalf("%s did not run", name)
		case !failed:
			tally.maxAllocs.held++
			if cold > garbageMaxAllocs {
				tally.silentPass(t, p, fmt.Sprintf("%s holds max_allocs = %d, but a call allocates %d times", name, garbageMaxAllocs, cold))
			}
		case cold > garbageMaxAllocs:
			tally.maxAllocs.confirmed++
		default:
			tally.maxAllocs.falseAlarms++
		}
	}
}

func (tally *garbageTally) report(t *testing.T) {
	t.Logf("%d programs with %d functions, of which %d never succeed", *garbageSeeds, tally.funcs, tally.unrun)
	summarize := func(check string, c garbageCounts) {
		t.Logf("%s: %d held, %d failed and allocate too much, %d failed but did not on the inputs tried", check, c.held, c.confirmed, c.falseAlarms)
		// A few programs, run to look at them, need not be a fair sample.
		if tally.funcs >= 100 && (c.held < tally.funcs/4 || c.confirmed < tally.funcs/30) {
			t.Errorf("the verdicts of %s are too one-sided to show anything", check)
		}
	}
	summarize("nogarbage", tally.noGarbage)
	summarize("max_allocs", tally.maxAllocs)
	t.Logf("false alarms of nogarbage in programs without a slip: %d of %d functions", tally.correctFailed, tally.correct)
	for _, slip := range slices.Sorted(maps.Keys(tally.silent)) {
		t.Logf("%d silent with the slip %s", tally.silent[slip], slip)
	}
}
