package source

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A File is a Go file, which is read and parsed when it is first needed.
type File struct {
	// Path is where its author keeps it: absolute, with forward slashes.
	Path string
	// Read returns what the compiler read, which under -overlay is another file.
	Read func() ([]byte, error)
	// Parse returns what is in it. Methods get the names of their symbols from the Package.
	Parse func() (*Parsed, error)

	// named renames the methods once, and namingErr is what went wrong with that.
	named     sync.Once
	namingErr error
}

// NewFile returns the file at the absolute path name.
func NewFile(name string, read func() ([]byte, error)) *File {
	f := &File{Path: filepath.ToSlash(name), Read: sync.OnceValues(read)}
	f.Parse = sync.OnceValues(func() (*Parsed, error) {
		src, err := f.Read()
		if err != nil {
			return nil, err
		}
		return Parse(name, src)
	})
	return f
}

// A Package is the files of one compile. It is safe for concurrent use.
type Package struct {
	Files []*File

	aliases sync.Map // from a type's name to the receiver that it stands for

	initialiser     *Func
	initialiserOnce sync.Once
}

// load parses f, and gives its methods the names that their symbols have.
func (p *Package) load(f *File) (*Parsed, error) {
	parsed, err := f.Parse()
	if err != nil {
		return nil, err
	}
	f.named.Do(func() {
		parsed.resolveAliases(func(name string) receiver {
			target, err := p.alias(name)
			f.namingErr = cmp.Or(f.namingErr, err)
			return target
		})
	})
	return parsed, f.namingErr
}

// FilesWith parses the files that wanted accepts, given their text, in parallel.
func (p *Package) FilesWith(wanted func(src []byte) bool) ([]*Parsed, error) {
	all, errs := make([]*Parsed, len(p.Files)), make([]error, len(p.Files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range p.Files {
		group.Go(func() error {
			src, err := f.Read()
			if err == nil && wanted(src) {
				all[i], err = p.load(f)
			}
			errs[i] = err
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs, in the order of the files.
	return slices.DeleteFunc(all, func(f *Parsed) bool { return f == nil }), errors.Join(errs...)
}

// Funcs returns every function, in the order of the files.
func (p *Package) Funcs() ([]*Func, error) { return p.FuncsWith(func([]byte) bool { return true }) }

// FuncsWith returns the functions of the files whose text wanted accepts.
func (p *Package) FuncsWith(wanted func(src []byte) bool) (funcs []*Func, err error) {
	files, err := p.FilesWith(wanted)
	for _, f := range files {
		funcs = append(funcs, f.Funcs...)
	}
	return funcs, err
}

// Locate returns the file that declares one of p's functions, and the offset of its func keyword.
func (p *Package) Locate(fn *Func) (*File, int) {
	i := slices.IndexFunc(p.Files, func(f *File) bool { return f.Path == filepath.ToSlash(fn.file.lines.Name()) })
	return p.Files[i], fn.file.lines.Offset(fn.Syntax.Pos())
}

// Directives returns the comments that may be directives.
func (p *Package) Directives() (directives []Directive, err error) {
	files, err := p.FilesWith(MentionsDirective)
	for _, f := range files {
		directives = append(directives, f.Directives...)
	}
	return directives, err
}

// FuncsAt returns the functions that have code on the line of pos.
func (p *Package) FuncsAt(pos Pos) ([]*Func, error) {
	if i := slices.IndexFunc(p.Files, func(f *File) bool { return f.Path == pos.File }); i >= 0 {
		parsed, err := p.load(p.Files[i])
		if err != nil {
			return nil, err
		}
		if funcs := parsed.funcsAt(pos); len(funcs) > 0 {
			return funcs, nil
		}
	}
	// A //line comment in any file can claim the position.
	files, err := p.FilesWith(hasLineComment)
	var funcs []*Func
	for _, f := range files {
		funcs = append(funcs, f.funcsAt(pos)...)
	}
	return funcs, err
}
