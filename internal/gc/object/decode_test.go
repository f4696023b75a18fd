package object

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
)

// TestLengthsAgreeWithAssembler decodes the encodings in the assembler's own tests. The
// decoder may refuse one, which makes a gap, but must not get its length wrong.
func TestLengthsAgreeWithAssembler(t *testing.T) {
	// A toolchain that the go command has downloaded has no test data, so these always count.
	encodings := map[string]string{"c5f877": "VZEROUPPER", "c5fc77": "VZEROALL", "c4e17877": "VZEROUPPER"}
	dir := filepath.Join(compiletest.GOROOT(t), "src", "cmd", "asm", "internal", "asm", "testdata")
	line := regexp.MustCompile(`(?m)^\t(?://TODO: )?([A-Z][^/;\n]*?)\s*// ([0-9a-f]+(?: or [0-9a-f]+)*)$`)
	for _, pattern := range []string{"amd64enc*.s", "avx512enc/*.s"} {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range line.FindAllStringSubmatch(string(text), -1) {
				for encoding := range strings.SplitSeq(m[2], " or ") {
					encodings[encoding] = m[1]
				}
			}
		}
	}
	refused := 0
	for encoding, name := range encodings {
		text, err := hex.DecodeString(encoding)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		// A call follows, for an instruction that is too long to run into.
		var first instruction
		amd64{}.decode(append(text, 0xe8, 0, 0, 0, 0, 0xc3), func(in instruction) {
			if in.pc == 0 {
				first = in
			}
		})
		if first.end == 0 {
			refused++
		} else if int(first.end) != len(text) {
			t.Errorf("%s: %s decodes to %d bytes", name, encoding, first.end)
		}
	}
	t.Logf("%d encodings, %d refused", len(encodings), refused)
	if refused*5 > len(encodings) {
		t.Errorf("%d of %d encodings are refused", refused, len(encodings))
	}
}

// TestDecodeIsHeldToRelocations puts a move, and then padding, where the relocation of a call is.
func TestDecodeIsHeldToRelocations(t *testing.T) {
	useToolchain(t)
	whole := compiletest.Compile(t, "amd64", "package sample\nfunc G()\nfunc F() { G() }").Archive
	file := filepath.Join(t.TempDir(), "changed.a")
	for _, changed := range []string{"\xb8\x00\x00\x00\x00", "\x90\x90\x90\x90\x90"} {
		if err := os.WriteFile(file, bytes.ReplaceAll(whole, []byte("\xe8\x00\x00\x00\x00"), []byte(changed)), 0o666); err != nil {
			t.Fatal(err)
		}
		a, set := openCode(t, file)
		i, _ := set.Lookup(compiletest.LinkPath + ".F")
		if unknown := set.Func(i).Unknown; !strings.Contains(unknown, "does not fit the relocation") {
			t.Errorf("%x: Unknown is %q", changed, unknown)
		}
		a.Close()
	}
}
