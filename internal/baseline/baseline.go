// Package baseline holds the findings that a team has accepted, and matches new ones to them.
//
// A baseline lets a project turn a rule on before all of its code keeps that rule. The file
// has a line for each site that is accepted (file.go):
//
//	go1.27 linux/amd64 example.com/m Decode nobounds 2 loop `out[n] = in[i]`
//
// A site is known by its function, its check, the text of its code and how often it runs.
// It has no line number, so that other edits leave it alone. A finding is excused if each of
// its sites has an entry. It fails if a site is new, occurs more times than its entry says,
// or has moved into a loop. Package compare has the rules for that, which gcgate diff shares.
//
// Compilers differ, so the entries are in a Section for each Go release and platform.
//
// A finding at a call counts as all the sites that the call leads to. The file has those once
// for each callee, and not for each caller (callee.go).
//
// A Matcher does the work for one build. It turns each Report into sites (report.go), and
// compares those with the entries, one function and check at a time (match.go). It follows a
// function that was renamed or moved (rename.go). At the end it can say how the file would
// have to change for the build to pass, and which entries are no longer needed (update.go).
package baseline

import (
	"cmp"
	"go/version"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/program"
)

// A Target is what a build is for: a Go release such as "go1.26", and a
// platform such as "linux/amd64".
type Target struct{ Release, Platform string }

// TargetOf returns what an object file was compiled for.
func TargetOf(h object.Header) Target {
	return Target{cmp.Or(version.Lang(h.Version), h.Version), h.GOOS + "/" + h.GOARCH}
}

func (t Target) String() string { return t.Release + " " + t.Platform }

// A Func names a function by its import path, and as "F", "T.M" or "(*T).M".
type Func struct{ Package, Name string }

// A Key names the findings of one check in one function.
type Key struct {
	Func
	Check string
	// Unproven keeps what is unproven apart, so that its entries never excuse a violation.
	Unproven bool
	// Test marks a generic function in the shapes that tests compile.
	Test bool
}

// Ordinary returns k for the shapes that are compiled without tests.
func (k Key) Ordinary() Key {
	k.Test = false
	return k
}

// A Site is the code that an entry is for. See compare.Site.
type Site struct {
	Frequency program.Frequency
	Text, Via string
	// When is the build constraint of the files that it is written in.
	When string
	// Callee is set for a call, which stands for the sites below it. Via is then empty.
	Callee *Callee
	// Unknown marks an entry from schema 1, which is only a count.
	Unknown bool
}

func (s Site) compare(other Site) int {
	return cmp.Or(cmp.Compare(other.Frequency, s.Frequency), cmp.Compare(s.Text, other.Text), cmp.Compare(s.Via, other.Via), cmp.Compare(s.When, other.When))
}

// Entries count the sites of one key. For a budget they count the excess.
type Entries map[Site]int

// Total returns the sum of the counts.
func (e Entries) Total() (n int) {
	for _, count := range e {
		n += count
	}
	return n
}

// Sorted returns the sites, the most frequent first.
func (e Entries) Sorted() []Site { return slices.SortedFunc(maps.Keys(e), Site.compare) }

// Union returns the entries that excuse all that e or other does.
func (e Entries) Union(other Entries) Entries {
	union := Entries{}
	maps.Copy(union, e)
	for site, count := range other {
		union[site] = max(union[site], count)
	}
	return union
}

// A Verdict says how the sites of a key stand to its entries.
type Verdict struct {
	// Worse holds the sites that are not excused, each with the entry that it is a
	// more frequent form of, or nil.
	Worse map[Site]*compare.Site
	// Eased are the entries that are not needed in full.
	Eased []Site
}

// Excuse compares the sites now with e, which must both be expanded. Those of allocators are in allocators,
// if e is of an earlier release.
func (e Entries) Excuse(now Entries, allocators map[Site]bool) Verdict {
	v := Verdict{Worse: map[Site]*compare.Site{}}
	if count, total := e[Site{Unknown: true}], now.Total(); count > 0 && total <= count {
		if total < count {
			v.Eased = []Site{{Unknown: true}}
		}
		return v
	}
	// An entry is for the files that it was recorded in, and for those that every build has.
	constraints := map[string]bool{"": true}
	for site := range now {
		constraints[site.When] = true
	}
	var old []Site
	for _, site := range e.Sorted() {
		if site.Unknown || !constraints[site.When] {
			v.Eased = append(v.Eased, site)
		} else {
			old = append(old, site)
		}
	}
	sites := now.Sorted()
	outcome := compare.Sites(e.toCompare(old, nil), now.toCompare(sites, allocators), allocators != nil)
	for _, worse := range outcome.Worse {
		v.Worse[sites[worse.Index]] = worse.Was
	}
	for _, i := range outcome.Eased {
		v.Eased = append(v.Eased, old[i])
	}
	return v
}

// covers reports whether e excuses all of the sites now.
func (e Entries) covers(now Entries) bool { return len(e.Excuse(now, nil).Worse) == 0 }

func (e Entries) toCompare(sites []Site, allocators map[Site]bool) (list []compare.Site) {
	for _, s := range sites {
		list = append(list, compare.Site{Frequency: s.Frequency, Text: s.Text, Via: s.Via, Count: e[s], Allocator: allocators[s]})
	}
	return list
}

// A Section has the entries of one target.
type Section map[Key]Entries

// allowance returns the entries that count for key, expanded.
func (s Section) allowance(key Key) Entries {
	if key.Test {
		return s[key].expanded(key.Unproven).Union(s.allowance(key.Ordinary()))
	}
	return s[key].expanded(key.Unproven)
}

// A Baseline is the contents of a file. The zero value is that of no file.
type Baseline struct {
	// Targets has an empty Section for one that was recorded, and is clean.
	Targets map[Target]Section
	// Counts says that the file has schema 1.
	Counts bool
}

// For returns the entries that apply to a target, and the target that they were
// recorded for. A release that was never recorded inherits from the one before it.
func (b Baseline) For(t Target) (section Section, from Target) {
	if section, recorded := b.Targets[t]; recorded {
		return section, t
	}
	from = b.before(t)
	return b.Targets[from], from
}

// before returns the latest target with t's platform and an earlier release, or zero.
func (b Baseline) before(t Target) (latest Target) {
	for other := range b.Targets {
		if other.Platform == t.Platform && version.IsValid(other.Release) && version.Compare(other.Release, t.Release) < 0 && version.Compare(other.Release, latest.Release) > 0 {
			latest = other
		}
	}
	return latest
}

// An Update replaces some entries of one target. A key with none is removed.
type Update struct {
	Target  Target
	Section Section
}

// With returns b after an update.
func (b Baseline) With(u Update) Baseline {
	next := Baseline{Targets: map[Target]Section{}}
	maps.Copy(next.Targets, b.Targets)
	old, _ := b.For(u.Target)
	section := Section{}
	maps.Copy(section, old)
	maps.Copy(section, u.Section)
	maps.DeleteFunc(section, func(_ Key, e Entries) bool { return len(e) == 0 })
	next.Targets[u.Target] = section
	// An empty section is needed only to keep the target from inheriting an earlier one.
	if len(section) == 0 && b.before(u.Target) == (Target{}) {
		delete(next.Targets, u.Target)
	}
	return next
}
