package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/checks"
)

// However long a name is, its description stands apart from it, in one column with the others.
func TestHelpAlignsDescriptions(t *testing.T) {
	var out strings.Builder
	if status := run([]string{"help"}, &out, &out); status != 0 {
		t.Fatalf("exit status %d:\n%s", status, &out)
	}
	columns := map[int]bool{}
	for _, c := range checks.All() {
		row := regexp.MustCompile(`(?m)^(  ` + c.Name + `  +)` + regexp.QuoteMeta(c.Summary) + `$`).FindStringSubmatch(out.String())
		if row == nil {
			t.Fatalf("%s has no row of its own:\n%s", c.Name, &out)
		}
		columns[len(row[1])] = true
	}
	if len(columns) != 1 {
		t.Errorf("the descriptions start in %d columns:\n%s", len(columns), &out)
	}
}
