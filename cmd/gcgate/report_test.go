package main

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/testenv"
)

// unpack returns the data that a report holds in the element id.
func unpack[T any](t *testing.T, page []byte, id string) (value T) {
	t.Helper()
	_, packed, _ := strings.Cut(string(page), `id="`+id+`">`)
	packed, _, _ = strings.Cut(packed, "<")
	data, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err == nil {
		err = json.NewDecoder(data).Decode(&value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// The page joins findings to source by file, package and name, so they must
// agree: here for a command, run in a subfolder, with test variants and a Windows editor's file.
func TestReportJoinsFindingsToSource(t *testing.T) {
	t.Parallel()
	testenv.Go(t)
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":            {Data: []byte("module example.com/m\n\ngo 1.26\n")},
		"gcgate.toml":       {Data: []byte("[[rule]]\npackages = ['./tool']\nfuncs = ['T.at']\nrequire = ['nobounds']\nlevel = 'warning'\n")},
		"tool/main.go":      {Data: []byte("\uFEFFpackage main\r\ntype T []byte\r\nfunc (t *T) at() byte { return (*t)[1] }\r\nfunc main() {}\r\n")},
		"tool/main_test.go": {Data: []byte("package main\nfunc helper() {}\n")},
	}); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(binDir, "gcgate"), "report", "-C", filepath.Join(dir, "tool"), "-test", "-o", "page.html")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	page, err := os.ReadFile(filepath.Join(dir, "tool", "page.html"))
	if err != nil {
		t.Fatal(err)
	}
	got := unpack[struct {
		Findings []finding.Finding
		Funcs    []annotate.Summary
	}](t, page, "overview")
	if len(got.Findings) != 1 || len(got.Funcs) != 3 {
		t.Fatalf("want one finding and three functions, got %+v", got)
	}
	if finding, fn := got.Findings[0], got.Funcs[0]; finding.File != fn.File || finding.Package != fn.Package || finding.Func != fn.Name || fn.Sites[program.Bounds] != 1 {
		t.Errorf("the finding %+v does not lead to %+v", finding, fn)
	}
	want := []annotate.Line{{Number: 3, Text: "func (t *T) at() byte { return (*t)[1] }", Decisions: []annotate.Decision{{Kind: program.Bounds, Text: "check remains"}}}}
	if lines := unpack[[]annotate.Detail](t, page, "details-0")[0].Lines; !reflect.DeepEqual(lines, want) {
		t.Errorf("got the lines %+v, want %+v", lines, want)
	}
}
