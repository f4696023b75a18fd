package toolexec

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// This file works out the part of the cache key that judge.Gates.Absences describes.

// savedAbsences are those that an earlier build has found.
type savedAbsences struct {
	Absent []string
	// Others are the files outside the main modules that were read.
	// Stamp is the host.Stamp of the main modules' files and those.
	Others []string
	Stamp  string
}

// cachedAbsences is absences, which can take longer than all the rest of a warm build.
// So its result is kept until one of the files that it rests on changes.
func (c *buildConfig) cachedAbsences(catalog *workspace.Catalog, self string) ([]string, error) {
	folders, err := c.workspace.Folders()
	if err != nil {
		return nil, err
	}
	root := c.workspace.Root
	own := []string{filepath.Join(root, "go.work"), filepath.Join(root, "vendor", "modules.txt")}
	for _, m := range c.workspace.Modules {
		own = append(own, filepath.Join(m.Dir, "go.mod"))
	}
	for _, f := range folders {
		own = append(own, f.GoFiles...)
	}
	slices.Sort(own)
	cache, key := host.OpenCache(), fmt.Sprintln("absences", self, c.gates.Digest(), root, os.Getenv("GOROOT"))
	var saved savedAbsences
	if json.Unmarshal(cache.Get(key), &saved) == nil {
		if stamp, _ := host.Stamp(slices.Concat(own, saved.Others), c.watch.Started); stamp == saved.Stamp {
			return saved.Absent, nil
		}
	}
	absent, err := c.absences(catalog)
	// A callee can turn up in a new file of another module, which no stamp covers.
	if err != nil || slices.ContainsFunc(absent, func(what string) bool { return strings.HasPrefix(what, judge.AbsentCallee) }) {
		return absent, err
	}
	others := slices.DeleteFunc(catalog.FilesRead(), func(name string) bool {
		_, isOwn := slices.BinarySearch(own, name)
		return isOwn
	})
	stamp, reliable := host.Stamp(slices.Concat(own, others), c.watch.Started)
	data, err := json.Marshal(savedAbsences{absent, others, stamp})
	if reliable && err == nil {
		cache.Put(key, data)
	}
	return absent, err
}

// absences returns judge.Gates.Absences of the main modules. Few files are parsed for that.
func (c *buildConfig) absences(catalog *workspace.Catalog) ([]string, error) {
	var units []*program.Unit
	for pkg := range catalog.MainPackages() {
		u := &program.Unit{Package: c.workspace.Package(pkg.Path, pkg.Path, pkg.Dir, false), ID: pkg.Path, Directives: true}
		covered := c.gates.Covers(u.Package)
		for name, src := range catalog.Texts(pkg) {
			if !judge.MayLookOutside(src, covered) {
				continue
			}
			// A file that does not parse is in no build that passes.
			file := source.NewFile(name, func() ([]byte, error) { return src, nil })
			if _, err := file.Parse(); err == nil {
				u.Source.Files = append(u.Source.Files, file)
			}
		}
		if u.Source.Files != nil {
			units = append(units, u)
		}
	}
	absent := c.gates.Absences(units, catalog)
	return absent, catalog.Err()
}
