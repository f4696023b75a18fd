package annotate

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/source"
)

type sourceFile struct {
	name  string
	lines []string
	err   error
}

var errOutside = errors.New("it is outside the package's folder")

// read returns the lines of a file in or below dir. A //line comment can name
// any file, and a report is passed around, so none outside the package is read.
func (a *Annotator) read(dir, name string) ([]string, error) {
	if rel, err := filepath.Rel(dir, name); err != nil || !filepath.IsLocal(rel) {
		return nil, errOutside
	}
	if a.last.name != name {
		data, err := a.ReadFile(filepath.FromSlash(name))
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		a.last = sourceFile{name, slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\uFEFF"))), err}
	}
	return a.last.lines, a.last.err
}

// text returns those of a run of lines that exist. It remarks in f on a file that cannot be read.
func (a *Annotator) text(f *Func, dir string, run source.Lines) (list []Line) {
	lines, err := a.read(dir, run.File)
	if err != nil {
		if remark := "the source in " + a.Relative(run.File) + " is not shown: " + err.Error(); !slices.Contains(f.Remarks, remark) {
			f.Remarks = append(f.Remarks, remark)
		}
	}
	for number := max(run.From, 1); number <= min(run.To, len(lines)); number++ {
		list = append(list, Line{Number: number, Text: strings.TrimRight(lines[number-1], "\r\n")})
	}
	return list
}

// addLines sets the function's lines. A mark whose source is missing gets a line without text.
func (a *Annotator) addLines(f *Func, marks marks, s Subject) {
	add := func(file string, line Line) {
		at := source.Pos{File: file, Line: line.Number}
		if m := marks[at]; m != nil {
			line.Cost, line.Time, line.Notes = m.cost, m.time, merge(m.notes)
		}
		line.File = a.otherFile(s.Decl, file)
		f.Lines = append(f.Lines, line)
		delete(marks, at)
	}
	for _, run := range s.Decl.Span {
		for _, line := range a.text(f, s.Home.Dir, run) {
			add(run.File, line)
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(marks), source.Pos.Compare) {
		add(at.File, Line{Number: at.Line})
	}
}

// StartAt makes the listing of s start at an earlier line, as one of its doc comment.
func (a *Annotator) StartAt(f *Func, s Subject, line int) {
	if len(f.Lines) > 0 {
		f.Lines = append(a.text(f, s.Home.Dir, source.Lines{File: s.Decl.File, From: line, To: f.Lines[0].Number - 1}), f.Lines...)
	}
}

// Excerpt returns the lines around a place, with nothing laid over them. Unless it is shown they have no text.
func (a *Annotator) Excerpt(at source.Pos, shown bool) *Func {
	const reach = 8
	f, dir := &Func{Summary: Summary{File: a.Relative(at.File), Line: at.Line}}, ""
	if shown {
		dir = filepath.Dir(at.File)
	}
	f.Lines = a.text(f, dir, source.Lines{File: at.File, From: at.Line - reach, To: at.Line + reach})
	if !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Number == at.Line }) {
		f.Lines = append(f.Lines, Line{Number: at.Line})
	}
	return f
}
