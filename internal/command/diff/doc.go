// Package diff compares two builds, and reports what the compiler does worse in the second.
//
// It needs no policy: the old build is the standard. That makes false alarms the
// main risk, because every edit moves lines, renames things and changes what is
// inlined into what. Counting the bounds checks or allocations of each function
// would fail most harmless changes. So the comparison works out which function
// became which, and which site became which, and fails only for what is left.
//
// # The two sides
//
// Each side is a snapshot (snapshot.go), which has one of two sources:
//
//   - A build, of a git revision or of the working tree (revision.go, from_build.go).
//     It has source text, knows how often each site runs, and can follow calls.
//   - A folder of facts files (from_facts.go). It has none of those, but can come
//     from any toolchain, which is how a Go upgrade is reviewed.
//
// Both sides always have the same source. A function is read only when it is asked
// for, so the time goes into the packages that changed (see packageState).
//
// # The steps
//
// compareSnapshots in diff.go runs them in this order:
//
//  1. Pair the functions: by name, and then by their code, to follow renames (match.go).
//  2. Compare each pair as a whole: whether it is inlinable, its frame and size,
//     and which of its parameters leak (declaration.go).
//  3. Find the calls that were inlined on one side only (inlining.go).
//  4. Compare the sites, kind by kind (sites.go). A site is one thing that costs at
//     run time, such as a bounds check. Allocations are also followed into callees (alloc.go).
//  5. Report each regression once, in the function that caused it (blame.go).
//  6. Let those regressions pass that are not of a failing kind, or not in hot code.
//
// Step 3 comes before step 4 because inlining moves sites between functions without
// changing what runs. Suppose that get was too large to inline, and now fits:
//
//	func get(s []int, i int) int { return s[i] }
//	func First(s []int) int      { return get(s, 0) }
//
// First now has a bounds check and had none, but the same check ran before, inside
// get. Step 3 notes that get is newly inlined, and step 4 leaves its sites out.
//
// # What never regresses
//
// A site is exempt if it is cold (only on the way to a panic or an error), if an allow
// directive excuses it, or if it runs only while the program starts (startup.go).
// Compiler output that was not understood is never taken for "no change": the
// function is reported as unproven, which fails too.
//
// docs/diff.md describes the same rules for users.
package diff
