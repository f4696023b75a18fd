package policy

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhenKnowsTheToolchainsExperiments(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(goroot)), "src", "internal", "goexperiment", "exp_*_on.go"))
	if len(files) == 0 {
		t.Fatalf("no experiments: %v", err)
	}
	for _, file := range files {
		if _, err := parseWhen("goexperiment." + strings.Split(filepath.Base(file), "_")[1]); err != nil {
			t.Error(err)
		}
	}
	if _, err := parseWhen("go1.27 && !goexperiment.smid"); err == nil || !strings.Contains(err.Error(), `"goexperiment.simd"`) {
		t.Errorf("a misspelt experiment gives %v", err)
	}
	if _, err := parseWhen("go1.99 && goexperiment.unheardof"); err != nil {
		t.Error(err)
	}
}
