package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/finding"
)

var (
	oracleFirst = flag.Uint64("oracle.first", 1, "the first seed of TestOracles")
	oracleSeeds = flag.Uint64("oracle.seeds", 2, "how many programs TestOracles generates")
	oracleArch  = flag.String("oracle.goarch", runtime.GOARCH, "their target; if it cannot run here, select the objdump subtests")
)

// TestOracles holds gcgate's account of generated programs against two that
// owe nothing to the compiler's diagnostics: a run, and the disassembler.
func TestOracles(t *testing.T) {
	t.Parallel()
	for i := range *oracleSeeds {
		seed := *oracleFirst + i
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			funcs, files := generateProgram(seed, 200)
			m := newScratchModule(t, "oracle", files)
			m.env = append(m.env, "GOARCH="+*oracleArch)
			program := filepath.Join(m.dir, "program.exe")
			m.output("go", "build", "-o", program, ".")
			t.Run("AllocsPerRun", func(t *testing.T) { compareAllocations(scratchModule{t, m.dir, m.env}, program, funcs) })
			t.Run("objdump", func(t *testing.T) { compareMachineCode(scratchModule{t, m.dir, m.env}, program, len(funcs)) })
		})
	}
}

func compareAllocations(m scratchModule, program string, funcs []generatedFunc) {
	t := m.t
	verdict, failures := m.check("./p"), map[string]finding.Finding{}
	for _, f := range verdict.Findings {
		if failures[f.Func].Status != finding.Violated {
			failures[f.Func] = f
		}
	}
	counts := strings.Fields(string(m.output(program)))
	if len(counts) != len(funcs) || verdict.Summary.Held != len(funcs)-len(failures) {
		t.Fatalf("of %d functions, %d ran, %d held and %d failed", len(funcs), len(counts), verdict.Summary.Held, len(failures))
	}
	violated, confirmed := 0, 0
	for i, fn := range funcs {
		failure, failed := failures[fn.name]
		allocates := counts[i] != "0"
		switch {
		case !failed && allocates:
			t.Errorf("noalloc holds, but it allocates %s times:\n%s", counts[i], fn.source)
		case failed && fn.clean:
			t.Errorf("false alarm: %s\n%s", failure.Message, fn.source)
		case failure.Status == finding.Violated:
			if violated++; allocates {
				confirmed++
			}
		}
	}
	held := verdict.Summary.Held
	t.Logf("%d held, %d unproven, %d violated, of which %d allocated in the run", held, len(failures)-violated, violated, confirmed)
	// Agreement would be empty if nearly everything held, or nothing did.
	if held < len(funcs)/4 || confirmed < len(funcs)/8 || confirmed < violated*3/4 {
		t.Error("the verdicts are too one-sided to show anything")
	}
}

// A machineCall is a call instruction. Its callee is empty if it goes through a register.
type machineCall struct {
	pc           int
	callee, line string
}

const (
	// boundsCallee stands for whichever function reports a failed bounds check.
	boundsCallee = "(bounds check)"
	// duffCallee stands for a call into the middle of duffzero or duffcopy, which objdump shows as an address.
	duffCallee = "runtime.duff"
)

func compareMachineCode(m scratchModule, program string, generated int) {
	t := m.t
	linked := disassemble(m, program)
	var compared, calls, bounds int
	for dec := json.NewDecoder(bytes.NewReader(m.output(filepath.Join(binDir, "gcgate"), "facts", "./p", "./lib"))); dec.More(); {
		var pkg facts.Package
		if err := dec.Decode(&pkg); err != nil || len(pkg.Gaps) > 0 {
			t.Fatalf("error %v, gaps %v", err, pkg.Gaps)
		}
		for _, fn := range pkg.Funcs {
			for code := range fn.Code() {
				want, ok := linked[withoutHash(code.Symbol)]
				if !ok {
					continue // The linker dropped it.
				}
				if code == fn && fn.File == "generated.go" {
					generated--
				}
				compared, calls, bounds = compared+1, calls+len(code.Calls), bounds+len(code.Bounds)
				got := claimedCalls(code)
				if len(code.Gaps) > 0 || !slices.ContainsFunc(want, func(w []machineCall) bool { return slices.Equal(got, w) }) {
					t.Errorf("%s, with gaps %v:\nfacts   %v\nobjdump %v", code.Symbol, code.Gaps, got, want)
				}
			}
		}
	}
	t.Logf("compared %d calls and %d bounds checks in %d functions and closures", calls, bounds, compared)
	if generated != 0 || calls < compared/2 || bounds < compared/2 {
		t.Errorf("too little was compared; %d generated functions are missing", generated)
	}
}

// withoutHash drops the mark of a closure that inlining copied, as the linker does.
func withoutHash(symbol string) string {
	name, rest, _ := strings.Cut(symbol, "#")
	_, suffix, _ := strings.Cut(rest, "#")
	return name + suffix
}

func claimedCalls(code *facts.Func) (calls []machineCall) {
	add := func(site facts.Site, callee string) {
		pos := site.Pos
		if n := len(site.Stack); n > 0 {
			pos = site.Stack[n-1].Pos
		}
		calls = append(calls, machineCall{site.PC, callee, fmt.Sprintf("%s:%d", pos.File, pos.Line)})
	}
	for _, c := range code.Calls {
		if strings.HasPrefix(c.Callee, duffCallee) {
			c.Callee = duffCallee
		}
		add(c.Site, withoutHash(c.Callee))
	}
	for _, site := range code.Bounds {
		add(site, boundsCallee)
	}
	slices.SortFunc(calls, func(a, b machineCall) int { return a.pc - b.pc })
	return calls
}

// disassemble returns the calls of the module's functions, but for stack growth
// and write barriers. Copies of a closure can share a name.
func disassemble(m scratchModule, program string) map[string][][]machineCall {
	var (
		instruction = regexp.MustCompile(`(?m)^\s+(\S+:\d+)\s+0x([0-9a-f]+)\s+[0-9a-f]+\s+(\S+) ?([^\t\n]*)`)
		unlisted    = regexp.MustCompile(`^runtime\.(morestack|gcWriteBarrier|wbMove|wbZero)`)
		boundsPanic = regexp.MustCompile(`^runtime\.panic(Bounds|Extend)`)
	)
	funcs := map[string][][]machineCall{}
	dump := "\n" + string(m.output("go", "tool", "objdump", "-s", `^example\.com/m/`, program))
	for _, text := range strings.Split(dump, "\nTEXT ")[1:] {
		var calls []machineCall
		var start int64
		for i, match := range instruction.FindAllStringSubmatch(text, -1) {
			address, _ := strconv.ParseInt(match[2], 16, 64)
			if i == 0 {
				start = address
			}
			callee, direct := strings.CutSuffix(match[4], "(SB)")
			switch {
			case match[3] != "CALL" || unlisted.MatchString(callee):
				continue
			case boundsPanic.MatchString(callee):
				callee = boundsCallee
			case strings.HasPrefix(callee, duffCallee) || strings.HasPrefix(callee, "0x") && !strings.Contains(callee, "("):
				callee = duffCallee
			case !direct:
				callee = ""
			}
			calls = append(calls, machineCall{int(address - start), strings.TrimSuffix(withoutHash(callee), ".abi0"), match[1]})
		}
		name, _, _ := strings.Cut(text, "(SB)")
		funcs[withoutHash(name)] = append(funcs[withoutHash(name)], calls)
	}
	return funcs
}
