// Package accept is the part of "gcgate baseline" that writes the baseline file.
//
// A run sees one target, and often only some packages. So it does not replace the file,
// but applies an update to it, and leaves the other entries alone. Several runs can do
// that at once, as in a CI matrix: each takes a lock, and reads the file again under it.
package accept

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/internal/wording"
	"github.com/gcgate/gcgate/policy"
)

// Write applies the update of a record to its baseline, in memory and on disk. shown is the
// file's name for messages. It returns a line that counts the changes, or "" if there is no baseline.
func Write(ctx context.Context, r judge.Record, shown string) (string, error) {
	g, name := r.Gate, baseline.File(r.Gate.Policy)
	if isNoChange(g.Baseline, r.Update) {
		if len(g.Baseline.Targets) == 0 {
			return "", nil
		}
		return shown + " is unchanged", nil
	}
	unlock, err := atomicfile.Lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	// A run for another target, or other packages, may have written it since it was read.
	data, err := textfile.Read(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = g.ParseBaseline(shown, data)
	}
	if err != nil {
		return "", err
	}
	old, _ := g.Baseline.For(r.Target)
	g.Baseline = g.Baseline.With(r.Update)
	text, err := g.Baseline.FormatReadable(shown)
	if err != nil {
		return "", err
	}
	return "wrote " + shown + ": " + describe(r.Target, old, g.Baseline.Targets[r.Target]), atomicfile.Write(name, text)
}

// KeepAccepted leaves in before only what the new baseline accepts: the findings that failed then, and are gone in after.
func KeepAccepted(before, after *finding.Result) {
	// Findings are matched by line, since the compiler's messages can reword one and give it a column.
	type place struct {
		file, fn, check string
		line            int
	}
	placeOf := func(f finding.Finding) place { return place{f.File, f.Func, f.Check, f.Line} }
	failing := map[place]bool{}
	for _, f := range after.Findings {
		failing[placeOf(f)] = true
	}
	before.Findings = slices.DeleteFunc(before.Findings, func(f finding.Finding) bool { return f.Level != policy.Error || failing[placeOf(f)] })
}

// isNoChange reports whether the file would stay as it is. One in the old format, which has only counts, is always rewritten.
func isNoChange(b baseline.Baseline, u baseline.Update) bool {
	return bytes.Equal(b.Format(), b.With(u).Format()) && (!b.Counts || len(b.Targets) == 0)
}

func describe(target baseline.Target, old, next baseline.Section) string {
	before, after := old.Lines(), next.Lines()
	var added, raised, lowered int
	for line, count := range after {
		switch {
		case before[line] == 0:
			added++
		case before[line] < count:
			raised++
		case before[line] > count:
			lowered++
		}
	}
	removed := len(before) + added - len(after)
	return fmt.Sprintf("%s for %s (%d added, %d raised, %d lowered, %d removed)", wording.Quantity(len(after), "entry", "entries"), target, added, raised, lowered, removed)
}
