package compiler

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/testenv"
)

func TestResponseFormatOf(t *testing.T) {
	for line, want := range map[string]responseFormat{
		"compile version go1.26.8":                      linePerArg,
		"compile version go1.26.0-X:jsonv2":             linePerArg,
		"compile version devel go1.26-abcdef Mon Jan 1": linePerArg,
		"compile version go1.27rc1":                     shellQuoted,
		"compile version go1.28-devel_abcdef Mon Jan 1": shellQuoted,
	} {
		if got := responseFormatOf(line); got != want {
			t.Errorf("%s: got format %d, want %d", line, got, want)
		}
	}
}

func checkRoundTrip(t *testing.T, args []string) {
	t.Helper()
	// Go 1.26 trims the file and drops every carriage return.
	args = slices.Concat([]string{"-first"}, args, []string{"last.go"})
	for _, format := range []responseFormat{linePerArg, shellQuoted} {
		if format == linePerArg && strings.Contains(strings.Join(args, ""), "\r") {
			continue
		}
		if got := format.decode(string(format.encode(args))); !slices.Equal(got, args) {
			t.Fatalf("format %d turns %q into %q", format, args, got)
		}
	}
}

func TestResponseRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"a", "n", " ", "\t", "\n", "\r", `\`, `"`, "'", "$", "`", "é", `C:\`}
	for range 2000 {
		args := make([]string, random.IntN(4))
		for i := range args {
			for range random.IntN(6) {
				args[i] += parts[random.IntN(len(parts))]
			}
		}
		checkRoundTrip(t, args)
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(`-o "a b" 'c\d' e\ f` + "\\\n g")
	f.Add("-trimpath\nC:\\\\new\\n=>\n")
	f.Fuzz(func(t *testing.T, text string) {
		checkRoundTrip(t, linePerArg.decode(text))
		checkRoundTrip(t, shellQuoted.decode(text))
	})
}

// The real compiler must read a response file as it was meant.
func TestCompilerReadsOurResponseFile(t *testing.T) {
	out, err := testenv.Command(t, "tool", "-n", "compile").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiler := []string{strings.TrimSpace(string(out))}
	version, err := exec.Command(compiler[0], "-V").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	source, response := filepath.Join(dir, "it's $a `b` é.go"), filepath.Join(dir, "args")
	args := responseFormatOf(string(version)).encode([]string{"-o", filepath.Join(dir, "p a.a"), "-p", "p", "-pack", source})
	for name, data := range map[string][]byte{source: []byte("package p\n\nfunc F() {}\n"), response: args} {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Parse(t.Context(), compiler, []string{"@" + response}, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	evidence, err := c.Capture(t.Context(), output.Listing)
	if err != nil || evidence.Code.Len() != 1 || filepath.Base(evidence.Code.Header(0).File) != filepath.Base(source) {
		t.Fatalf("got %+v, %v: want F in %s", evidence, err, source)
	}
}
