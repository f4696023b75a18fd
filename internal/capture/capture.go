// Package capture joins the compiler's output, its object file and the source
// into the facts of a package.
package capture

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
	"github.com/gcgate/gcgate/internal/objfile"
)

// A Compile is the evidence of one run of the compiler.
type Compile struct {
	ImportPath, LinkPath string
	Depth                facts.Depth
	Profiled             bool
	Sources              *Sources
	Output               *gcout.Output
	// Object is the archive member that holds the object file.
	Object []byte
	// Symabis is the assembler's list of what the package's assembly defines and names.
	Symabis []byte
}

// Describe returns the facts that need no diagnostics: which package was built for what.
func Describe(importPath, linkPath string, object []byte) (*facts.Package, error) {
	header, err := objfile.ReadHeader(object)
	return &facts.Package{
		Schema: facts.Schema, Path: importPath, LinkPath: linkPath,
		Go: header.Version, GOOS: header.GOOS, GOARCH: header.GOARCH, Features: header.Features,
	}, err
}

// Facts returns the facts of c. What it cannot account for becomes a gap.
func Facts(c Compile) (*facts.Package, error) {
	pkg, err := Describe(c.ImportPath, c.LinkPath, c.Object)
	if err != nil {
		return nil, err
	}
	pkg.Dir, pkg.Depth, pkg.Profiled = c.Sources.dir, c.Depth, c.Profiled
	pkg.Decls, pkg.Directives, pkg.Assembly = c.Sources.decls, c.Sources.directives, assembly(c.Symabis)
	b := &builder{pkg: pkg, sources: c.Sources, files: map[string]fileName{}}
	for _, d := range pkg.Decls {
		b.endless = append(b.endless, d.Endless...)
	}
	b.readObject(c.Object, c.Output.Listings)
	b.sortCode(c.Output.Listings, c.Output.Messages)
	b.readMessages(c.Output.Messages)
	for _, h := range b.holders {
		slices.SortFunc(h.fn.Closures, inSourceOrder)
		pkg.Funcs = append(pkg.Funcs, h.fn)
	}
	slices.SortFunc(pkg.Funcs, inSourceOrder)
	slices.SortFunc(pkg.Generated, inSourceOrder)
	return pkg, nil
}

func inSourceOrder(a, b *facts.Func) int {
	return cmp.Or(cmp.Compare(a.Origin, b.Origin), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Size, b.Size))
}

type builder struct {
	pkg     *facts.Package
	sources *Sources
	files   map[string]fileName
	// objects is nil where the object file could not be read.
	objects map[objectKey]objfile.Func
	holders []*holder
	// endless covers the package's loops that may never end.
	endless facts.Span
	// boundsLines are the lines to which some listing ascribes a bounds check.
	boundsLines map[lineKey]bool
}

// A fileName is a file as facts name it. The files of other packages go by their base name.
type fileName struct {
	name, full string
	own        bool
}

// A lineKey identifies a line among those of every package.
type lineKey struct {
	file string
	own  bool
	line int
}

func (b *builder) file(name string) fileName {
	f, ok := b.files[name]
	if !ok {
		f.full = b.sources.canonical(name)
		if f.name, f.own = b.sources.own[f.full]; !f.own {
			f.name = path.Base(f.full)
		}
		b.files[name] = f
	}
	return f
}

func (b *builder) pos(p gcout.Pos) facts.Pos {
	if p.File == "" {
		return facts.Pos{}
	}
	return facts.Pos{File: b.file(p.File).name, Line: int(p.Line), Column: int(p.Column)}
}

func (b *builder) lineKey(p gcout.Pos) lineKey {
	f := b.file(p.File)
	if f.own {
		return lineKey{f.name, true, int(p.Line)}
	}
	return lineKey{f.full, false, int(p.Line)}
}

// An objectKey tells apart an ABI wrapper and its function, which share a name.
type objectKey struct {
	symbol string
	size   int
}

func keyOf(symbol string, size int) objectKey { return objectKey{sym.TrimInlineHash(symbol), size} }

// readObject indexes the object file, and checks that the listing left nothing out.
func (b *builder) readObject(member []byte, listings []*gcout.Listing) {
	file, err := objfile.Parse(member)
	if err != nil {
		return
	}
	funcs := file.Funcs()
	if file.Err() != nil {
		return
	}
	listed := make(map[string]bool, len(listings))
	for _, l := range listings {
		listed[sym.TrimInlineHash(l.Symbol)] = true
	}
	b.objects = make(map[objectKey]objfile.Func, len(funcs))
	for _, fn := range funcs {
		key := keyOf(fn.Name, fn.Size)
		if b.objects[key] = fn; !listed[key.symbol] && fn.Size > 0 {
			addGap(&b.pkg.Gaps, facts.GapListing, "no listing of "+fn.Name)
		}
	}
}

// addGap keeps a few examples of each kind.
func addGap(gaps *[]facts.Gap, kind facts.GapKind, text string) {
	const examples = 3
	n := 0
	for _, g := range *gaps {
		if g.Kind == kind {
			n++
		}
	}
	if n < examples {
		*gaps = append(*gaps, facts.Gap{Kind: kind, Text: text})
	}
}

// assembly reads "def SYMBOL ABI" lines, each followed by its "ref" lines.
func assembly(symabis []byte) []facts.Assembly {
	var funcs []facts.Assembly
	for line := range strings.Lines(string(symabis)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "def":
			funcs = append(funcs, facts.Assembly{Symbol: words[1]})
		case words[0] == "ref" && len(funcs) > 0:
			if last := &funcs[len(funcs)-1]; !slices.Contains(last.Refs, words[1]) {
				last.Refs = append(last.Refs, words[1])
			}
		}
	}
	return funcs
}
