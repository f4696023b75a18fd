package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// declares returns a check.Gate's Declares. It reads the main modules from disk, and knows of no other.
func (w *Workspace) declares() func(baseline.Func) (declared, known bool) {
	catalog := w.Catalog(context.Background(), "", nil)
	return func(fn baseline.Func) (declared, known bool) {
		dirs := append(w.dirsOf(fn.Package), w.dirsOf(strings.TrimSuffix(fn.Package, "_test"))...)
		for _, dir := range dirs {
			if !w.IsMain(fn.Package, dir) {
				return false, false
			}
			// A folder that cannot be read has no function.
			decls, _ := catalog.Decls(policy.Package{Dir: dir}, sym.LastName(fn.Name))
			if slices.ContainsFunc(decls, func(d *source.Func) bool { return d.Name == fn.Name }) {
				return true, true
			}
		}
		return false, len(dirs) > 0
	}
}
