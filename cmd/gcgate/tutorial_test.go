package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

// TestTutorial follows docs/tutorial.md in an empty folder. It acts on three kinds of code block:
//
//   - A block after "Create `FILE`:" is written to that file.
//   - A diff block after "Edit `FILE`:" is applied to that file.
//   - In a console block, each line that starts with "$ " is run, and the other lines must be the output.
//
// The page's sh blocks install gcgate and add a submodule, and are not run.
// With -update, the test writes the real output into the page.
func TestTutorial(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the page shows the size of amd64 code")
	}
	for _, program := range []string{"sh", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	t.Parallel()
	testenv.Go(t)
	name := filepath.Join("..", "..", "docs", "tutorial.md")
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(data), "\r\n", "\n")
	codeBlock := regexp.MustCompile("(?s)(?:(Create|Edit) `([^`]+)`:\n\n)?```(\\w*)\n(.*?)```\n")
	reader := tutorialReader{t: t, dir: t.TempDir()}
	consoleBlocks := 0
	updated := codeBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := codeBlock.FindStringSubmatch(block)
		verb, file, language, text := parts[1], parts[2], parts[3], parts[4]
		switch {
		case verb == "Create":
			reader.write(file, text)
		case verb == "Edit":
			reader.edit(file, text)
		case language == "console":
			consoleBlocks++
			got := reader.run(text)
			if got != text && !*update {
				t.Errorf("the page shows:\n%s\nbut the commands give:\n%s", text, got)
			}
			return strings.Replace(block, text, got, 1)
		case language != "sh":
			t.Errorf("the page does not say what to do with this block:\n%s", text)
		}
		return block
	})
	if consoleBlocks == 0 {
		t.Error("the page has no commands")
	}
	if *update && updated != page {
		if err := os.WriteFile(name, []byte(updated), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// A tutorialReader does what the tutorial tells its reader to do.
type tutorialReader struct {
	t   *testing.T
	dir string
}

func (r tutorialReader) write(file, text string) {
	r.t.Helper()
	name := filepath.Join(r.dir, file)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		r.t.Fatal(err)
	}
}

// edit applies one hunk of a diff, whose old lines must occur once in the file.
func (r tutorialReader) edit(file, hunk string) {
	r.t.Helper()
	var before, after strings.Builder
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text, err := os.ReadFile(filepath.Join(r.dir, file))
	if err != nil {
		r.t.Fatal(err)
	}
	if n := strings.Count(string(text), before.String()); n != 1 {
		r.t.Fatalf("this diff applies to %s in %d places:\n%s", file, n, hunk)
	}
	r.write(file, strings.Replace(string(text), before.String(), after.String(), 1))
}

// run runs the commands of a console block, and returns the block with their real output.
func (r tutorialReader) run(block string) string {
	r.t.Helper()
	var transcript strings.Builder
	status := 0
	for line := range strings.Lines(block) {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			continue
		}
		// Each command has a shell of its own, so the subshell restores $? for "echo $?".
		cmd := exec.Command("sh", "-c", fmt.Sprintf("(exit %d); %s", status, command))
		cmd.Dir = r.dir
		cmd.Env = append(cmd.Environ(),
			"PATH="+binDir+string(os.PathListSeparator)+os.Getenv("PATH"),
			"GOFLAGS=-buildvcs=false", "GOWORK=off", "GOAMD64=v1", "GCGATE_POLICY=",
			"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
			"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			r.t.Fatalf("%s: %v", line, err)
		}
		status = cmd.ProcessState.ExitCode()
		transcript.WriteString(line)
		transcript.Write(out)
	}
	return transcript.String()
}
