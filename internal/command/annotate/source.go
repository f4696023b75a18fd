package annotate

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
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
	if _, inside := host.Within(dir, name); !inside {
		return nil, errOutside
	}
	if a.last.name != name {
		data, err := a.ReadFile(filepath.FromSlash(name))
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // The remark gives the relative path itself.
		}
		a.last = sourceFile{name, slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\uFEFF"))), err}
	}
	return a.last.lines, a.last.err
}

// text returns those of a run of lines that exist. If the file cannot be read, it adds a remark to f.
func (a *Annotator) text(f *Func, dir string, run source.Lines) (list []Line) {
	lines, err := a.read(dir, run.File)
	if err != nil {
		if remark := "the source in " + finding.Relative(a.Dir, run.File) + " is not shown: " + err.Error(); !slices.Contains(f.Remarks, remark) {
			f.Remarks = append(f.Remarks, remark)
		}
	}
	for number := max(run.From, 1); number <= min(run.To, len(lines)); number++ {
		list = append(list, Line{Number: number, Text: strings.TrimRight(lines[number-1], "\r\n")})
	}
	return list
}

// addSource sets f.Lines to the function's text, joined with the table.
func (a *Annotator) addSource(f *Func, lines lineTable, t Target) {
	add := func(at source.Pos, text string) {
		line := *lines.at(at)
		line.File, line.Text, line.Decisions = a.otherFile(t.Decl, at.File), text, merge(line.Decisions)
		f.Lines = append(f.Lines, line)
		delete(lines, at)
	}
	for _, run := range t.Decl.Span {
		for _, line := range a.text(f, t.Home.Dir, run) {
			add(source.Pos{File: run.File, Line: line.Number}, line.Text)
		}
	}
	// What is left is on lines whose source is missing.
	for _, at := range slices.SortedFunc(maps.Keys(lines), source.Pos.Compare) {
		add(at, "")
	}
}

// StartAt makes f, the listing of t, start at an earlier line, such as a directive in its doc comment.
func (a *Annotator) StartAt(f *Func, t Target, line int) {
	if len(f.Lines) > 0 {
		f.Lines = append(a.text(f, t.Home.Dir, source.Lines{File: t.Decl.File, From: line, To: f.Lines[0].Number - 1}), f.Lines...)
	}
}

// Excerpt returns the plain lines around a place that is in no function.
// If the file must not be shown, it returns just that line's number.
func (a *Annotator) Excerpt(at source.Pos, mayShow bool) *Func {
	const reach = 8
	f := &Func{Summary: Summary{File: finding.Relative(a.Dir, at.File), Line: at.Line}}
	dir := "" // No file is inside this folder.
	if mayShow {
		dir = filepath.Dir(at.File)
	}
	f.Lines = a.text(f, dir, source.Lines{File: at.File, From: at.Line - reach, To: at.Line + reach})
	if !slices.ContainsFunc(f.Lines, func(l Line) bool { return l.Number == at.Line }) {
		f.Lines = append(f.Lines, Line{Number: at.Line})
	}
	return f
}
