package annotate

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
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
	if !filepath.IsLocal(file) {
		return nil, errOutside
	}
	if name := filepath.Join(s.home.Dir, file); a.last.name != name {
		data, err := a.ReadFile(name)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		a.last = sourceFile{name, slices.Collect(strings.Lines(strings.TrimPrefix(string(data), "\uFEFF"))), err}
	}
	return a.last.lines, a.last.err
}

// A lineKey has a file's base name, which is all that generic code knows of it.
type lineKey struct {
	file   string
	number int
}

// addLines sets the function's lines. A note whose source is missing gets a line without text.
func (a *Annotator) addLines(f *Func, s Subject, notes []placedNote) {
	pending := map[lineKey][]placedNote{}
	for _, n := range notes {
		key := lineKey{path.Base(n.File), n.Line}
		pending[key] = append(pending[key], n)
	}
	add := func(file string, number int, text string) {
		key := lineKey{path.Base(file), number}
		line := Line{Number: number, Text: strings.TrimRight(text, "\r\n"), Notes: merge(pending[key])}
		if key.file != path.Base(s.Decl.File) {
			line.File = a.relative(s, file)
		}
		f.Lines = append(f.Lines, line)
		delete(pending, key)
	}
	for _, run := range s.Decl.Span {
		lines, err := a.read(s, run.File)
		if err != nil {
			if remark := "the source in " + run.File + " is not shown: " + err.Error(); !slices.Contains(f.Remarks, remark) {
				f.Remarks = append(f.Remarks, remark)
			}
		}
		for number := max(run.From, 1); number <= min(run.To, len(lines)); number++ {
			add(run.File, number, lines[number-1])
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(pending), func(a, b lineKey) int {
		return cmp.Or(cmp.Compare(a.file, b.file), a.number-b.number)
	}) {
		add(pending[key][0].File, key.number, "")
	}
}
