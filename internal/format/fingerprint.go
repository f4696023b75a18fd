package format

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"

	"github.com/gcgate/gcgate/internal/finding"
)

// fingerprints names each finding so that a code host knows it again in a later
// commit. Lines are left out, and so are the numbers in a message: a cost that
// goes from 96 to 97 is the same finding. Findings that are then alike are told
// apart by their order.
func fingerprints(findings []finding.Finding, repo *repository) []string {
	number := regexp.MustCompile(`\b\d+\b`)
	seen := map[string]int{}
	prints := make([]string, len(findings))
	for i, f := range findings {
		file, inside := repo.path(f.Location)
		if !inside {
			file = path.Base(file) // The folder differs between machines and versions.
		}
		identity := fmt.Sprintf("%q", []string{f.Check, f.Package, file, f.Func, number.ReplaceAllString(f.Message, "N")})
		seen[identity]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", identity, seen[identity]))
		prints[i] = fmt.Sprintf("%x", sum[:16])
	}
	return prints
}
