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

// read returns the lines of a file of s's package. A //line comment can name
// any file, and a report is passed around, so none outside the package is read.
func (a *Annotator) read(s Subject, file string) ([]string, error) {
	name := filepath.FromSlash(file)
	if rel, err := filepath.Rel(s.Home.Dir, name); err != nil || !filepath.IsLocal(rel) {
		return nil, errOutside
	}
	if a.last.name != name {
		data, err := a.ReadFile(name)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		a.last = sourceFile{name, slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\uFEFF"))), err}
	}
	return a.last.lines, a.last.err
}

// addLines sets the function's lines. A note whose source is missing gets a line without text.
func (a *Annotator) addLines(f *Func, s Subject, notes []placedNote) {
	pending := map[source.Pos][]placedNote{}
	for _, n := range notes {
		key := n.WholeLine()
		pending[key] = append(pending[key], n)
	}
	add := func(file string, number int, text string) {
		key := source.Pos{File: file, Line: number}
		line := Line{Number: number, Text: strings.TrimRight(text, "\r\n"), Notes: merge(pending[key])}
		if file != s.Decl.File {
			line.File = a.relative(file)
		}
		f.Lines = append(f.Lines, line)
		delete(pending, key)
	}
	for _, run := range s.Decl.Span {
		lines, err := a.read(s, run.File)
		if err != nil {
			if remark := "the source in " + a.relative(run.File) + " is not shown: " + err.Error(); !slices.Contains(f.Remarks, remark) {
				f.Remarks = append(f.Remarks, remark)
			}
		}
		for number := max(run.From, 1); number <= min(run.To, len(lines)); number++ {
			add(run.File, number, lines[number-1])
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(pending), source.Pos.Compare) {
		add(key.File, key.Line, "")
	}
}
