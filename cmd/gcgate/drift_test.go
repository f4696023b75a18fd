package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/testenv"
)

// A rewording and a compilerDrift are the settings of testdata/drift/fake.
type rewording struct{ Old, New string }

type compilerDrift struct {
	Output, Archive []rewording
	Witness         string
}

func reworded(pairs ...string) (rewordings []rewording) {
	for pair := range slices.Chunk(pairs, 2) {
		rewordings = append(rewordings, rewording{pair[0], pair[1]})
	}
	return rewordings
}

// outputDrifts are the ways in which a later compiler might print the same decisions.
var outputDrifts = map[string][]rewording{
	"can inline":       reworded(`: can inline `, `: may inline `),
	"cannot inline":    reworded(`: cannot inline `, `: will not inline `),
	"cannot as can":    reworded(`: cannot inline (\S+): `, `: can inline $1 only if forced: `),
	"cost":             reworded(` with cost (\d+)`, ` at a price of $1`),
	"budget":           reworded(`cost (\d+) exceeds budget (\d+)`, `$1 is over $2`),
	"inlining call":    reworded(`: inlining call to `, `: inlined `),
	"escapes":          reworded(` escapes to heap`, ` is heap-allocated`),
	"escapes header":   reworded(` escapes to heap in (.*):$`, ` escapes to heap (in $1):`),
	"escapes function": reworded(`( escapes to heap in | for )(\S+)(:| with derefs=\d+:)$`, `${1}func $2$3`),
	"does not escape":  reworded(` does not escape`, ` stays on the stack`),
	"moved to heap":    reworded(`moved to heap: `, `heap variable: `),
	"leaking param":    reworded(`leaking param: `, `leaked parameter: `),
	"leaking content":  reworded(`leaking param content: `, `leaking content of param: `),
	"leak subject":     reworded(`(leaking param(?: content)?): (\S+)$`, `$1: "$2"`),
	"leak header":      reworded(`parameter (\S+) leaks to `, `parameter $1 flows to `),
	"flow":             reworded(`:   flow: `, `:   path: `, `:     from `, `:     via `),
	"Found":            reworded(`Found Is(Slice)?InBounds`, `bounds check remains`),
	"no messages":      reworded(`^\S+:\d+:\d+: .*\n`, ``),

	"header":          reworded(`^funcpctab `, `pctab `),
	"header suffix":   reworded(`\[valfunc=pctoinline\]`, `[table=inline]`),
	"header symbol":   reworded(`^funcpctab (\S+)`, `funcpctab $1<1>`),
	"TEXT":            reworded(`\tTEXT\t`, "\tFUNC\t"),
	"frame size":      reworded(`(\tTEXT\t.*)\$(\d+)-(\d+)`, `${1}frame=$2 args=$3`),
	"done":            reworded(` done$`, ` end`),
	"CALL":            reworded(`\tCALL\t`, "\tCALLQ\t"),
	"indirect CALL":   reworded(`\tCALL\t(\(?\w+\)?)$`, "\tCALLR\t$1"),
	"CALL operand":    reworded(`(\tCALL\t.*)\(SB\)`, `$1<ABIInternal>(SB)`),
	"CALL without SB": reworded(`(\tCALL\t.*)\(SB\)`, `$1`),
	"RET":             reworded(`\tRET\b`, "\tRETQ"),
	"JMP":             reworded(`\tJMP\t`, "\tGOTO\t"),
	"branch target":   reworded(`(\t[JBCT][A-Z]+\t(?:.*, )?)(\d+)$`, `${1}L$2`),
	"columns":         reworded(`\)\t([A-Z]+)\t`, ")\t$1 "),
	"panicBounds":     reworded(`runtime\.panicBounds`, `runtime.panicRange`),
	"bounds failure":  reworded(`runtime\.panicBounds`, `runtime.indexFailed`),
	"bounds and Found": reworded(`runtime\.panicBounds`, `runtime.indexFailed`,
		`Found Is(Slice)?InBounds`, `bounds check remains`),
	"allocators":      reworded(`runtime\.(newobject|mallocgc|convT|makeslice|growslice|concatstring)`, `runtime.heap_$1`),
	"allocators move": reworded(`runtime\.(newobject|mallocgc|convT|makeslice|growslice|concatstring)`, `internal/runtime/heap.$1`),
	"allocators and escapes": reworded(`runtime\.(newobject|mallocgc|convT|makeslice|growslice|concatstring)`, `runtime.heap_$1`,
		` escapes to heap|moved to heap`, ` on heap`),
	"gopanic":     reworded(`runtime\.gopanic`, `runtime.raise`),
	"open defers": reworded(`\.opendefer\(SB\)`, `.defers(SB)`),
	"func values": reworded(`·f\(SB\)`, `·fn(SB)`),
	"tree header": reworded(`^-- inlining tree for `, `-- inline tree of `),
	"tree rows":   reworded(`^(\d+) \| (-?\d+) \| `, `$1, $2, `),
	"no tree":     reworded(`^(-- inlining tree.*|\d+ \| .*|--)\n`, ``),
	"no listing":  reworded(`^(funcpctab |wrote |--| |\d+ \| ).*\n`, ``),

	"message positions":   reworded(`^(\S+):(\d+):(\d+): `, `$1($2,$3): `),
	"message ranges":      reworded(`^(\S+:\d+):(\d+): `, `$1:$2-$2: `),
	"message files":       reworded(`^(\S+:\d+:\d+: )`, `file://$1`),
	"listing positions":   reworded(`\.go:(\d+)\)\t`, ".go#$1)\t"),
	"listing files":       reworded(` \((\S+\.go:\d+)\)\t`, " (file://$1)\t"),
	"listing lines alone": reworded(` \(\S+\.go:(\d+)\)\t`, " (:$1)\t"),
	"tree positions":      reworded(`\.go:(\d+):(\d+)\) pc=`, `.go#$1.$2) pc=`),
}

// These keep the length of the archive, and leave its export data for the real compiler to import.
var (
	newerRelease = reworded(`(_go_\.o .*\ngo object \w+ \w+ (?:devel )?go1)\.\d\d`, `$1.99`)
	newerObject  = reworded("\x00go120ld", "\x00go199ld")
)

// driftModule has one target on every host, as the rewordings name its instructions.
func driftModule(t *testing.T) scratchModule {
	t.Helper()
	m := newScratchModule(t, "drift/module", nil)
	m.env = append(m.env, "GOOS=linux", "GOARCH=amd64")
	return m
}

// TestDrift runs code that breaks every check through a compiler that words
// its output differently. Whatever gcgate makes of that, no assertion may hold.
// It stands for the next release, so it starts from the newest one only.
func TestDrift(t *testing.T) {
	testenv.SkipOnOtherGo(t)
	t.Parallel()
	fake := filepath.Join(t.TempDir(), "fake.exe")
	newScratchModule(t, "drift/fake", map[string]string{"go.mod": "module fake\n\ngo 1.26\n"}).output("go", "build", "-o", fake, ".")
	checkWith := func(t *testing.T, d compilerDrift) checkVerdict {
		t.Helper()
		m := driftModule(t)
		d.Witness = filepath.Join(m.dir, "reworded")
		setting, _ := json.Marshal(d)
		m.env = append(m.env, "FAKE_DRIFT="+string(setting))
		verdict := m.check("-toolexec='" + fake + "'")
		if _, err := os.Stat(d.Witness); err != nil && d.Output != nil {
			t.Fatal("the rewording matches nothing that the compiler prints")
		}
		return verdict
	}

	truth := driftModule(t).check()
	for _, c := range checks.All() {
		if !slices.ContainsFunc(truth.Findings, func(f finding.Finding) bool { return f.Check == c.Name }) {
			t.Errorf("the fixture does not break %s", c.Name)
		}
	}
	if want := len(strings.Fields("inline nobounds noescape noleak noalloc nocall nodynamic")); truth.Summary.Held < want || truth.Summary.Unproven > 0 {
		t.Fatalf("with the real compiler: %+v", truth)
	}
	noneHolds := func(t *testing.T, d compilerDrift) {
		t.Parallel()
		got := checkWith(t, d).Findings
		for _, want := range truth.Findings {
			if !slices.ContainsFunc(got, func(f finding.Finding) bool { return f.Func == want.Func && f.Check == want.Check }) {
				t.Errorf("%s passes in silence in %s", want.Check, want.Func)
			}
		}
	}

	t.Run("newer release", func(t *testing.T) {
		if got := checkWith(t, compilerDrift{Archive: newerRelease}); !reflect.DeepEqual(got, truth) {
			t.Errorf("the verdict changed:\n got %+v\nwant %+v", got, truth)
		}
	})
	t.Run("newer object", func(t *testing.T) { noneHolds(t, compilerDrift{Archive: newerObject}) })
	t.Run("newer object and CALL", func(t *testing.T) { noneHolds(t, compilerDrift{Archive: newerObject, Output: outputDrifts["CALL"]}) })
	for name, output := range outputDrifts {
		t.Run(name, func(t *testing.T) { noneHolds(t, compilerDrift{Archive: newerRelease, Output: output}) })
	}
}
