package compiler

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestSplitArgs(t *testing.T) {
	for line, want := range map[string]string{
		"-o a.a -p m -pack a.go b.go":       "a.go b.go",
		"-o a.a -pack overlay.txt b.go":     "overlay.txt b.go",
		"-pack -asmhdr go_asm.h a.go":       "a.go",
		"-future value -pack a.go":          "a.go",
		"-p example.com/nats.go a.go":       "a.go",
		"-o a.a -- -a.go":                   "-a.go",
		`-o C:\t\a.a -pack C:\m\a.go D:b.x`: `C:\m\a.go D:b.x`,
		"-V=full":                           "",
	} {
		c := new(Call)
		c.list, c.Files.Paths = splitArgs(strings.Fields(line))
		if got := strings.Join(c.Files.Paths, " "); got != want {
			t.Errorf("the files of %s are %q, want %q", line, got, want)
		}
		if got := strings.Join(c.args(), " "); got != line {
			t.Errorf("%s is passed on as %s", line, got)
		}
	}
}

func TestUnjudged(t *testing.T) {
	for line, want := range map[string]string{
		"-N -l": "-N", "-l": "-l", "-l=4": "", "-l -l": "", "-N -N=0": "", "-race": "-race", "-race=false": "",
		"-coveragecfg=x": "-cover", "-d=libfuzzer": "-fuzz", "-B -m": "",
	} {
		c := new(Call)
		if c.list, _ = splitArgs(strings.Fields(line)); c.Unjudged() != want {
			t.Errorf("%s: got %q, want %q", line, c.Unjudged(), want)
		}
	}
}

func TestToolName(t *testing.T) {
	for _, path := range []string{
		"compile", "/go/pkg/tool/linux_amd64/compile", `C:\Program Files\Go\pkg\tool\windows_amd64\compile.exe`, `d:/go/COMPILE.EXE`, `\\host\share\compile.exe`,
	} {
		if got := ToolName(path); got != "compile" {
			t.Errorf("ToolName(%q) = %q", path, got)
		}
	}
}

func TestSplitCommand(t *testing.T) {
	dir := t.TempDir()
	compiler := filepath.Join(dir, "compile")
	if runtime.GOOS == "windows" {
		compiler += ".exe"
	}
	if err := os.WriteFile(compiler, nil, 0o777); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]int{
		"COMPILER -o a.a a.go":                 1,
		"COMPILER -p cmd/compile -o a.a":       1,
		"other -log /tmp/cover COMPILER @args": 4,
		"go tool other COMPILER -V=full":       4,
		"/go/link -o COMPILER -importcfg x":    0,
		"/go/asm -p cmd/compile -o a.o":        0,
		"gcc -### -x c -c -":                   0,
	} {
		argv := strings.Fields(line)
		if i := slices.Index(argv, "COMPILER"); i >= 0 {
			argv[i] = compiler
		}
		if command, _, isCompile := SplitCommand(argv); len(command) != want || isCompile != (want > 0) {
			t.Errorf("%s: the command is %q", line, command)
		}
	}
}
