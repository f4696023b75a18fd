package policy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/textfile"
)

const cleanPolicy = `[[rule]]
name = "hot"
packages = ["./a/b", "./c/..."]
funcs = ["T.M"]
require = ["inline", "nobounds"]
max_cost = 20
level = "warning"
when = "amd64 && go1.26"
`

var someChecks = []Check{
	{Name: "inlinable"}, {Name: "inline", OnStatements: true}, {Name: "nobounds", OnStatements: true}, {Name: "noalloc", OnStatements: true},
	{Name: "noescape", OnStatements: true}, {Name: "noleak"}, {Name: "nocall", OnStatements: true},
	{Name: "max_cost", Argument: LimitArgument}, {Name: "max_size", Argument: LimitArgument}, {Name: "max_bounds", Argument: LimitArgument, OnStatements: true},
	{Name: "forbid_calls", Argument: GlobsArgument, OnStatements: true}, {Name: "forbid_diagnostics", Argument: RegexpsArgument, OnStatements: true},
}

func mustParse(t *testing.T, text string) *Policy {
	t.Helper()
	p, err := Parse(FileName, []byte(text), someChecks)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return p
}

// respellings are pairs of old and new text that leave cleanPolicy's meaning alone.
var respellings = [][2]string{
	{`"./a/b"`, `"./a/b/"`}, {`"./a/b"`, `'.\a\b\'`}, {`"./a/b"`, `" ./a//b "`}, {`"./c/..."`, `".\\c\\..."`},
	{`["T.M"]`, `"T.M"`}, {`"T.M"`, `"(*T).M"`}, {`"T.M"`, `"(*T[K, V]).M"`},
	{`"nobounds"`, `"NoBounds"`}, {`"nobounds"]`, "\n  \"nobounds\", # why\n]"}, {`"inline"`, `"inline", "inline"`},
	{"max_cost", "MAX_COST"}, {"20", "0x14"}, {`"warning"`, `"Warning"`}, {"[[rule]]", "# comment\n\n[[ Rule ]]"},
	{"amd64 && ", " amd64&&"}, {" = ", "\t=\t"}, {"\n", "  \n\t"},
}

func TestParseIgnoresHowTheFileWasSaved(t *testing.T) {
	want := mustParse(t, cleanPolicy).Digest()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := cleanPolicy
		for _, i := range random.Perm(len(respellings))[:random.IntN(len(respellings))] {
			text = strings.ReplaceAll(text, respellings[i][0], respellings[i][1])
		}
		if random.IntN(2) == 0 {
			text = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		if mustParse(t, text).Digest() != want {
			t.Fatalf("the meaning has changed in:\n%s", text)
		}
	}
}

// The digest is the cache key, so a change that it missed would keep an old verdict.
func TestDigestSeesEveryKey(t *testing.T) {
	seen := map[[32]byte]string{mustParse(t, cleanPolicy).Digest(): "no change"}
	changes := [][2]string{
		{"hot", "cold"}, {"./a/b", "./a"}, {"./a/b", "a/b"}, {"T.M", "T.N"}, {`"inline", `, ""}, {"20", "21"}, {"max_cost", "max_size"},
		{"warning", "error"}, {"&&", "||"}, {"amd64", "!amd64"},
	}
	for _, key := range []string{`exclude = "F"`, `trust = "F"`, `in = "loops"`, `forbid_calls = "F"`, `forbid_calls = "G"`, `forbid_diagnostics = "F"`, `forbid_diagnostics = "G"`} {
		changes = append(changes, [2]string{"level", key + "\nlevel"})
	}
	for _, change := range changes {
		digest := mustParse(t, strings.Replace(cleanPolicy, change[0], change[1], 1)).Digest()
		if other, same := seen[digest]; same {
			t.Errorf("%q has the digest of %s", change, other)
		}
		seen[digest] = fmt.Sprintf("%q", change)
	}
}

const ruleStart = "[[rule]]\npackages = \".\"\n"

var badPolicies = []struct{ text, want string }{
	{ruleStart, ":1: the rule has no check"},
	{ruleStart + "require = []", ":1: the rule has no check"},
	{"[[rule]]\nrequire = 'inline'", ":1: the rule names no packages"},
	{"[rule]\nrequire = 'inline'", ":1: a rule starts with [[rule]]"},
	{"[[rules]]", `:1: unknown key "rules": did you mean "rule"`},
	{"packages = '.'", ":1: packages stands outside a rule"},
	{ruleStart + "require = ['inline'", ":3: "},
	{ruleStart + "require = inline", ":3: "},
	{ruleStart + "require = “inline”", "curly quote"},
	{ruleStart + "require = 'inline'\nrequire = 'nocall'", ":4: "},
	{ruleStart + "require = 'inline'\nRequire = 'nocall'", ":4: the rule has require twice"},
	{ruleStart + "require = 'inline, nocall'", ":3: unknown check"},
	{ruleStart + "require = [\n'inline',\n'nobound']", `:5: unknown check "nobound": did you mean "nobounds"`},
	{ruleStart + "require = 'max_cost'", ":3: max_cost takes a value"},
	{ruleStart + "inline = true", ":3: inline is not a key"},
	{ruleStart + "max_cost = -1", ":3: max_cost must be a whole number that is not negative"},
	{ruleStart + "max_cost = '1'", ":3: max_cost must be a whole number"},
	{ruleStart + "max_size = 99999999999", ":3: max_size must be a whole number"},
	{ruleStart + "funcs = []", ":3: funcs is empty"},
	{ruleStart + "forbid_diagnostics = '('", ":3: forbid_diagnostics has \"(\": error parsing regexp"},
	{ruleStart + "level = 'warn'", `:3: unknown value of level "warn"`},
	{ruleStart + "when = 'amd64 &&'", ":3: when ="},
	{ruleStart + "when = ''", ":3: when ="},
	{ruleStart + "hot = { profile = 'p', percent = nan }", ":3: percent must be"},
	{ruleStart + "hot = 'p'", ":3: hot needs a profile"},
	{ruleStart + "<<<<<<< HEAD\n", ":3: merge conflict marker"},
	{"\xff\xfe[\x00[\x00", ":1: not UTF-8"},
	{"[[rule]]\npackages = \".\\codec\"", `write "/" in a path`},
	{"[[rule]]\npackages = 'C:\\src\\m'", ":2: packages has"},
	// Each of these would match nothing, or never apply, and so always hold.
	{ruleStart + `forbid_diagnostics = "\bFound"`, "control character"},
	{ruleStart + "forbid_calls = 'fmt.*, log.*'", "it holds a comma"},
	{ruleStart + "when = 'AMD64'", `did you mean "amd64"`},
	{ruleStart + "when = 'go1.26.3'", "cannot judge the tag"},
	{ruleStart + "when = 'go126'", "cannot judge the tag"},
}

func TestParseNamesTheFault(t *testing.T) {
	for _, test := range badPolicies {
		if _, err := Parse(FileName, []byte(test.text), someChecks); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("Parse(%q) = %v, want %s", test.text, err, test.want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	var keys strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&keys, "k%d = 1\n", i)
	}
	for want, text := range map[string]string{
		"limit of 2 MiB":               strings.Repeat("#", maxPolicySize+1),
		"limit of 16 levels":           "funcs = " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"nested more than":             "funcs = " + strings.Repeat("[", 1_000_000),
		"limit of 16 parts":            strings.Repeat("a.", 100_000) + "a = 1",
		"limit of 50000 items":         "funcs = [" + strings.Repeat("1,", 100_000) + "]",
		"limit of 100 keys":            keys.String(),
		"4096 bytes in a value":        "name = '" + strings.Repeat("x", 1_000_000) + "'",
		"4096 bytes in a key":          strings.Repeat("x", 1_000_000) + " = 1",
		"limit of 100000 instructions": "forbid_diagnostics = [" + strings.Repeat("'a{1000}',", 50_000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(FileName, []byte(ruleStart+text), someChecks)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 256 {
			t.Errorf("%s: refusing it allocated %d MiB", want, allocated)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(cleanPolicy)
	f.Add("rule = [{ hot.profile = 'p', require = ['noalloc'], trust = 'a.B' }]")
	for _, test := range badPolicies {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse(FileName, []byte(text), someChecks)
		if err != nil {
			if fault, ok := errors.AsType[*textfile.Error](err); !ok || fault.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("the error is at no line of the file: %v", err)
			}
			return
		}
		for _, r := range p.Rules {
			if len(r.Terms) == 0 || len(r.Packages) == 0 {
				t.Fatalf("the rule at line %d asserts nothing", r.Line)
			}
		}
		if mustParse(t, "# comment\n"+strings.TrimPrefix(text, "\uFEFF")).Digest() != p.Digest() {
			t.Fatal("a comment changed the digest")
		}
	})
}
