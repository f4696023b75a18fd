package policy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/testenv"
)

func TestWhenKnowsTheToolchainsExperiments(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Go(t).Root, "src", "internal", "goexperiment", "exp_*_on.go"))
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
