package judge

import (
	"github.com/gcgate/gcgate/internal/baseline"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/rules"
	"github.com/gcgate/gcgate/internal/source"
)

// CountsInTests reports whether a directive in a test file is a reason to build that test
// without -test. A faulty one is, so that it gets reported. Mere prose is not, and nor is
// a directive of gcassert, which never reads test files.
func CountsInTests(d source.Directive) bool {
	if d.Gcassert {
		return false
	}
	parsed, err := checks.Specs().ParseDirective(d)
	return err != nil || len(parsed.Terms) > 0
}

// probeKeys returns what is asserted in the test files of the packages that are ProbesOnly.
func probeKeys(set *rules.Set, judged []*program.Package) map[baseline.Key]bool {
	keys := map[baseline.Key]bool{}
	for _, pkg := range judged {
		if !pkg.ProbesOnly {
			continue
		}
		for _, f := range set.Of(pkg).Funcs {
			for _, a := range f.Assertions {
				key := baseline.Key{Func: baseline.Func{Package: pkg.Path, Name: f.Decl.Name}, Check: a.Check}
				keys[key] = true
				key.Unproven = true
				keys[key] = true
			}
		}
	}
	return keys
}
