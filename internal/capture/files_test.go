package capture

import (
	"path/filepath"
	"testing"
)

func TestDirUnderRewrites(t *testing.T) {
	// On Windows these start with a drive letter.
	root := t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	for name, files := range map[string]Files{
		"relative":  {Paths: []string{"./p/a.go"}},
		"trimpath":  {Paths: []string{in("p/a.go")}, Trimpath: in("p") + "=>m/p;" + in("work") + "=>"},
		"overlay":   {Paths: []string{in("_new.txt")}, Trimpath: in("_new.txt") + "=>" + in("p/a.go")},
		"generated": {Paths: []string{in("work/_cgo_gotypes.go"), in("work/covervars.go"), in("p/covervars.go")}, Trimpath: in("work") + "=>"},
	} {
		files.Cwd = root
		if _, got, err := files.Dir(); err != nil || got != in("p") {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}
