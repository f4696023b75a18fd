package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gcgate/gcgate/internal/testenv"
)

// The page of a real build: each link of a finding is followed in the browser.
func TestEveryPlaceOpensItsLine(t *testing.T) {
	testenv.SkipOnOtherGo(t)
	fixture, err := txtar.ParseFile(filepath.Join("testdata", "places.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(fixture, dir); err != nil {
		t.Fatal(err)
	}
	gcgate, file := filepath.Join(t.TempDir(), "gcgate.exe"), filepath.Join(dir, "page.html")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", gcgate, "github.com/gcgate/gcgate/cmd/gcgate").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, _ := exec.Command(gcgate, "report", "-C", dir, "-o", file, "./app").CombinedOutput()
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got := strings.Split(browsePage(t, page, "testPlaces"), "\n")
	if want := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(fixture.Comment), "\r", "")), "\n"); !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
