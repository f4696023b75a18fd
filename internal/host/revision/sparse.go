package revision

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
)

// leftOut returns a test for the files that a sparse checkout leaves out. The revision
// must leave them out too, or it would have packages, or parts of packages, that the
// working tree seems to have lost. index is what "git ls-files -v" has printed.
func (c *Copy) leftOut(ctx context.Context, index []string) (func(name string) bool, error) {
	skipped := map[string]bool{}
	for _, record := range index {
		if tag, name, _ := strings.Cut(record, " "); strings.EqualFold(tag, "S") && !exists(c.original(name)) {
			skipped[name] = true
		}
	}
	byIndex := func(name string) bool { return skipped[name] }
	if len(skipped) == 0 {
		return byIndex, nil
	}
	// The index does not know a file that has been deleted since the revision.
	// But in cone mode, git's default, the folders that are checked out tell.
	cone, err := output(ctx, c.revision.top, "config", "--type=bool", "--default=false", "core.sparseCheckoutCone")
	if err != nil || strings.TrimSpace(cone) != "true" {
		return byIndex, err
	}
	list, err := output(ctx, c.revision.top, "sparse-checkout", "list")
	folders := strings.FieldsFunc(list, func(c rune) bool { return c == '\n' })
	for i, folder := range folders {
		// Git quotes an unusual name as C does, and Go reads that.
		if unquoted, err := strconv.Unquote(folder); err == nil && folder[0] == '"' {
			folders[i] = unquoted
		}
	}
	return func(name string) bool {
		// A cone holds all that is below its folders, and the files directly in those above them.
		dir := path.Dir(name)
		inCone := dir == "." || slices.ContainsFunc(folders, func(folder string) bool { return isIn(dir, folder) || isIn(folder, dir) })
		return skipped[name] || !inCone && !exists(c.original(name))
	}, err
}

// isIn reports whether the slash-separated path name is dir, or lies below it.
func isIn(name, dir string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }
