package report

import (
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Finding is one of the verdict's, with the listings that show its places.
// A listing is an index into Report.Funcs followed by Report.Others.
type Finding struct {
	finding.Finding
	// Listings has one for each shape that fails.
	Listings []int `json:"listings"`
	// NoteListings has one for each of Related, or -1 where that has no place.
	NoteListings []int `json:"noteListings"`
}

// listings are the pieces of source on the page. A place in a function links to
// that function. Any other, such as a line of the policy, gets an excerpt of its file.
type listings struct {
	result    *finding.Result
	program   *program.Program
	annotator *annotate.Annotator
	gates     []*judge.Gate
	// funcs are the listings, and targets what each is of. An excerpt has the zero Target.
	funcs   []*annotate.Func
	targets []annotate.Target
	// These hold indexes into funcs.
	byFile   map[string][]int
	excerpts map[source.Pos]int
}

// add adds a listing, and returns its index.
func (l *listings) add(t annotate.Target, f *annotate.Func) int {
	index := len(l.funcs)
	if t.Decl != nil {
		for _, run := range t.Decl.Span {
			l.byFile[run.File] = append(l.byFile[run.File], index)
		}
	}
	l.funcs, l.targets = append(l.funcs, f), append(l.targets, t)
	return index
}

// link finds or makes the listings for a finding and its notes.
func (l *listings) link(f finding.Finding) Finding {
	out := Finding{Finding: f, Listings: l.ofFunction(f)}
	if out.Listings == nil && f.File != "" {
		out.Listings = []int{l.showing(f.Location)}
	}
	for _, note := range f.Related {
		out.NoteListings = append(out.NoteListings, l.showing(note.Location))
	}
	return out
}

// position undoes finding.Locate. A place that is a whole file gets its first line.
func (l *listings) position(at finding.Location) source.Pos {
	return source.Pos{File: filepath.ToSlash(host.Abs(l.result.Root, at.File)), Line: max(at.Line, 1)}
}

// ofFunction returns the listings of the function that a finding is about: one for each shape that has it.
func (l *listings) ofFunction(f finding.Finding) (indexes []int) {
	at := l.position(f.Location)
	for _, i := range l.byFile[at.File] {
		t := l.targets[i]
		isShape := len(f.Shapes) == 0 || slices.Contains(f.Shapes, t.Shape())
		if isShape && l.isAbout(f, t.Home, t.Decl) && !slices.Contains(indexes, i) {
			indexes = append(indexes, i)
			if !t.Decl.Span.Contains(at) {
				l.annotator.StartAt(l.funcs[i], t, at.Line)
			}
		}
	}
	return indexes
}

// isAbout reports whether a finding is in a function, in one of its closures, or at a directive in its doc comment.
func (l *listings) isAbout(f finding.Finding, home *program.Package, d *source.Func) bool {
	at := l.position(f.Location)
	return home.Path == f.Package && sym.IsWithin(f.Func, d.Name) && (d.Span.Contains(at) || d.Doc.Contains(at))
}

// targetsOutside returns the functions that have findings and are in none of the named packages.
func (l *listings) targetsOutside(named []*program.Unit, findings []finding.Finding) (targets []annotate.Target) {
	byPath := map[string][]finding.Finding{}
	for _, f := range findings {
		byPath[f.Package] = append(byPath[f.Package], f)
	}
	for _, home := range named {
		delete(byPath, home.Path)
	}
	for _, home := range l.program.Packages {
		hasFinding := func(d *source.Func) bool {
			return slices.ContainsFunc(byPath[home.Path], func(f finding.Finding) bool { return l.isAbout(f, home, d) })
		}
		if byPath[home.Path] != nil {
			targets = append(targets, annotate.Targets(l.program, []*program.Unit{home.Unit}, hasFinding)...)
			delete(byPath, home.Path) // A test variant has the same path, and the same functions.
		}
	}
	return targets
}

// showing returns the listing of a function that has a line, or else an excerpt. It is -1 if there is no place.
func (l *listings) showing(place finding.Location) int {
	if place.File == "" {
		return -1
	}
	at := l.position(place)
	for _, i := range l.byFile[at.File] {
		if l.targets[i].Decl.Span.Contains(at) {
			return i
		}
	}
	if _, made := l.excerpts[at]; !made {
		l.excerpts[at] = l.add(annotate.Target{}, l.annotator.Excerpt(at, l.mayShow(at.File)))
	}
	return l.excerpts[at]
}

// mayShow reports whether a file is a policy or is beside a package's source.
// A //line comment can name any file, and the page must not leak those.
func (l *listings) mayShow(file string) bool {
	file = filepath.FromSlash(file)
	return slices.ContainsFunc(l.gates, func(g *judge.Gate) bool { return filepath.Join(g.Dir, filepath.Base(g.File)) == file }) ||
		slices.ContainsFunc(l.program.Packages, func(pkg *program.Package) bool { return pkg.Dir == filepath.Dir(file) })
}
