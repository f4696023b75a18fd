package report

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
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

// A placer finds the listing for each place of a verdict, and makes those that are missing.
type placer struct {
	*Report
	program   *program.Program
	annotator *annotate.Annotator
	gates     []*check.Gate
	// subjects are those of Funcs, and then of Others. An excerpt has the zero Subject.
	subjects []annotate.Subject
	byFile   map[string][]int
	excerpts map[source.Pos]int
}

func newPlacer(r *Report, a *annotate.Annotator, gates []*check.Gate) *placer {
	return &placer{Report: r, annotator: a, gates: gates, byFile: map[string][]int{}, excerpts: map[source.Pos]int{}}
}

func (p *placer) index(s annotate.Subject) {
	if s.Decl != nil {
		for _, run := range s.Decl.Span {
			p.byFile[run.File] = append(p.byFile[run.File], len(p.subjects))
		}
	}
	p.subjects = append(p.subjects, s)
}

func (p *placer) addOther(s annotate.Subject, f *annotate.Func) int {
	p.index(s)
	p.Others = append(p.Others, f)
	return len(p.subjects) - 1
}

func (p *placer) listing(i int) *annotate.Func {
	if i < len(p.Funcs) {
		return p.Funcs[i]
	}
	return p.Others[i-len(p.Funcs)]
}

func (p *placer) place(f finding.Finding) Finding {
	out := Finding{Finding: f}
	if f.File != "" {
		if out.Listings = p.holders(f); out.Listings == nil {
			out.Listings = []int{p.showing(f.Location)}
		}
	}
	for _, note := range f.Related {
		listing := -1
		if note.File != "" {
			listing = p.showing(note.Location)
		}
		out.NoteListings = append(out.NoteListings, listing)
	}
	return out
}

func position(root string, at finding.Location) source.Pos {
	if !filepath.IsAbs(at.File) {
		at.File = filepath.ToSlash(filepath.Join(root, at.File))
	}
	return source.Pos{File: at.File, Line: max(at.Line, 1)}
}

// holders returns the shapes of the function that a finding is in, or in whose doc comment it is.
func (p *placer) holders(f finding.Finding) (listings []int) {
	at := position(p.Result.Root, f.Location)
	for _, i := range p.byFile[at.File] {
		s := p.subjects[i]
		if !holds(s, f, at) || len(f.Shapes) > 0 && !slices.Contains(f.Shapes, s.Shape()) || slices.Contains(listings, i) {
			continue
		}
		if listings = append(listings, i); !s.Decl.Span.Contains(at) {
			p.annotator.StartAt(p.listing(i), s, at.Line)
		}
	}
	return listings
}

// holds reports whether a finding at a position is one of s.
func holds(s annotate.Subject, f finding.Finding, at source.Pos) bool {
	name, named := s.Decl.Name, f.Func
	if s.Home.Path != f.Package || named != name && !strings.HasPrefix(named, name+".") && !strings.HasPrefix(named, name+"-") {
		return false
	}
	return s.Decl.Span.Contains(at) || s.Decl.Doc.Contains(at)
}

// outside returns the functions that hold findings and are in none of the named packages.
func (p *placer) outside(named []*program.Unit, findings []finding.Finding) (subjects []annotate.Subject) {
	byPath := map[string][]finding.Finding{}
	for _, f := range findings {
		byPath[f.Package] = append(byPath[f.Package], f)
	}
	for _, home := range named {
		delete(byPath, home.Path)
	}
	for _, home := range p.program.Packages {
		findings := byPath[home.Path]
		if delete(byPath, home.Path); findings != nil {
			subjects = append(subjects, annotate.Subjects(p.program, []*program.Unit{home.Unit}, func(d *source.Func) bool {
				return slices.ContainsFunc(findings, func(f finding.Finding) bool {
					return holds(annotate.Subject{Decl: d, Home: home}, f, position(p.Result.Root, f.Location))
				})
			})...)
		}
	}
	return subjects
}

// showing returns a function with a line in it, or else an excerpt of its file.
func (p *placer) showing(loc finding.Location) int {
	at := position(p.Result.Root, loc)
	for _, i := range p.byFile[at.File] {
		if p.subjects[i].Decl.Span.Contains(at) {
			return i
		}
	}
	if _, made := p.excerpts[at]; !made {
		p.excerpts[at] = p.addOther(annotate.Subject{}, p.annotator.Excerpt(at, p.mayShow(at.File)))
	}
	return p.excerpts[at]
}

// mayShow reports whether a file is a policy or is beside a package's source.
func (p *placer) mayShow(file string) bool {
	file = filepath.FromSlash(file)
	return slices.ContainsFunc(p.gates, func(g *check.Gate) bool { return filepath.Join(g.Dir, filepath.Base(g.File)) == file }) ||
		slices.ContainsFunc(p.program.Packages, func(pkg *program.Package) bool { return pkg.Dir == filepath.Dir(file) })
}
