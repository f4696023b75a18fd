package diff

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/wording"
)

// A Folder is the facts files of one build.
type Folder struct{ snapshot *snapshot }

// Read reads the folder dir. The files of w's packages get paths relative to
// w.Cwd, and those of other packages start with the import path.
func Read(w *workspace.Workspace, dir string) (Folder, error) {
	packages, err := readPackages(host.Abs(w.Cwd, dir))
	if err != nil {
		return Folder{}, err
	}
	return Folder{snapshotOfFacts(dir, packages, func(importPath string) string {
		if u := w.Locate(importPath); u != nil {
			return finding.Relative(w.Cwd, u.Dir)
		}
		return importPath
	})}, nil
}

// CompareFolders returns what changed from old to now.
func CompareFolders(old, now Folder, opts Options) (*Report, error) {
	for _, k := range siteKinds {
		if !k.kind.isInFacts() && slices.Contains(opts.FailOn, k.kind) {
			return nil, fmt.Errorf("facts files do not list %s: compare with a revision", k.many)
		}
	}
	return compareSnapshots(old.snapshot, now.snapshot, opts)
}

// readPackages reads the facts files in dir, and sets the ID of each.
func readPackages(dir string) (packages []*facts.Package, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.IsDir() || !strings.HasSuffix(e.Name(), ".json") || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		p, err := facts.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		p.ID = factsfile.ID(e.Name(), p)
		packages = append(packages, p)
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s has no facts files: gcgate facts -o DIR writes them", dir)
	}
	// A file that an earlier run left in the folder would be compared as if it were current.
	target := func(p *facts.Package) string { return p.Go + " " + p.GOOS + "/" + p.GOARCH }
	for _, p := range packages {
		if first := packages[0]; target(p) != target(first) {
			return nil, fmt.Errorf("%s mixes builds: %s is from %s, and %s from %s: write the facts into an empty folder", dir, first.ID, target(first), p.ID, target(p))
		}
	}
	slices.SortStableFunc(packages, func(a, b *facts.Package) int { return cmp.Compare(a.ID, b.ID) })
	return packages, nil
}

// A factsReader reads a function from a facts file. That has no source text,
// and says of a site's frequency only whether it is in a loop.
type factsReader struct {
	fn *facts.Func
	// dir goes in front of the names of its files.
	dir string
}

// snapshotOfFacts lists the functions of some packages. dirOf gives the folder to show for an import path.
func snapshotOfFacts(label string, packages []*facts.Package, dirOf func(importPath string) string) *snapshot {
	s := newSnapshot(Side{label, packages[0].Go, packages[0].GOOS, packages[0].GOARCH}, "")
	dirs := map[string]string{}
	for _, p := range packages {
		s.packages[p.Path] = cmp.Or(s.packages[p.Path], firstGap(p.Gaps...))
		for _, fn := range p.Funcs {
			home := cmp.Or(fn.Origin, p.Path)
			if dirs[home] == "" {
				dirs[home] = dirOf(home)
			}
			r := &factsReader{fn, dirs[home]}
			s.add(&function{
				key:  funcKey{home, variantOf(p.ID, p.Path), sym.PlainName(fn.Name)},
				name: fn.Name, symbol: fn.Symbol, at: s.locate(r.position(fn.Pos)), compiledIn: p.Path, reader: r,
			})
		}
	}
	return s
}

// position falls back on the declaration for a place that has no file.
func (r *factsReader) position(pos facts.Pos) source.Pos {
	if pos.File == "" {
		pos = r.fn.Pos
	}
	return source.Pos{File: path.Join(r.dir, pos.File), Line: pos.Line}
}

func (r *factsReader) size() int  { return r.fn.TotalSize() }
func (r *factsReader) frame() int { return r.fn.MaxFrame() }

func (r *factsReader) verdict() program.Verdict {
	return program.Verdict{Inlinable: r.fn.Inlinable, Cost: r.fn.Cost, Budget: r.fn.Budget, Reason: r.fn.Reason, Big: r.fn.Big}
}

func (r *factsReader) leaks() (list []program.Leak, known bool) {
	for _, l := range r.fn.Leaks {
		leak := program.Leak{Param: l.Param, Content: l.Content, Pos: r.position(l.Pos)}
		for _, step := range l.Flow {
			leak.Flow = append(leak.Flow, program.FlowStep{Text: step.Text, Pos: r.position(step.Pos)})
		}
		list = append(list, leak)
	}
	return list, true
}

// features stand in for source text: the sizes, and what is called on which line.
func (r *factsReader) features() []string {
	b := r.body()
	features := []string{fmt.Sprint(r.fn.Size, r.fn.Cost, r.fn.Frame)}
	for _, s := range slices.Concat(b.sites, b.inlined) {
		features = append(features, string(s.kind)+" "+s.callee, string(s.kind)+" "+s.After)
	}
	return features
}

func (r *factsReader) body() *body {
	b := new(body)
	for code := range r.fn.Code() {
		b.gap = cmp.Or(b.gap, firstGap(code.Gaps...))
		for _, s := range code.Bounds {
			b.sites = append(b.sites, r.site(Bounds, s, ""))
		}
		b.sites = append(b.sites, r.calls(code)...)
		for i, call := range code.Inlined {
			b.inlined = append(b.inlined, r.site(Inline, facts.Site{Pos: r.ownLine(code.Inlined, i)}, call.Func))
		}
	}
	for _, call := range r.fn.Elided {
		b.elided = append(b.elided, r.site(Inline, facts.Site{Pos: call.Pos}, call.Func))
	}
	return b
}

// ownLine returns the line of the function itself that leads to node i of an inline tree.
func (r *factsReader) ownLine(tree []facts.Inline, i int) facts.Pos {
	// A parent comes before its children. In a damaged file it might not, and the walk would never end.
	parent := tree[i].Parent
	if parent < 0 || parent >= i || r.isOwn(tree[parent].Func) {
		return tree[i].Pos
	}
	return r.ownLine(tree, parent)
}

// isOwn reports whether symbol is the function or one of its closures.
func (r *factsReader) isOwn(symbol string) bool {
	pkg, name := sym.Split(symbol)
	ownPkg, ownName := sym.Split(r.fn.Symbol)
	return pkg == ownPkg && (name == ownName || sym.IsClosureOf(name, ownName))
}

// lineOffset is what a site is recognised by for want of source text: its distance from the declaration.
func (r *factsReader) lineOffset(line int) string { return strconv.Itoa(line - r.fn.Line) }

// site gives every site outside a loop the frequency Branch, since facts do not say which always run.
func (r *factsReader) site(kind Kind, s facts.Site, callee string) site {
	out := site{
		Site: compare.Site{Frequency: program.Branch, After: r.lineOffset(s.Line), Count: 1, Allocator: kind == Alloc},
		kind: kind, pos: r.position(s.Pos), callee: callee,
	}
	if s.Loop {
		out.Frequency = program.Loop
	}
	// Only the frames after the last own one count. Those before it called back into a closure.
	for _, frame := range s.Stack {
		if r.isOwn(frame.Func) {
			out.through = nil
		} else {
			out.through = append(out.through, frame.Func)
		}
	}
	return out
}

// calls returns a site for each call in the function, or in one of its closures.
func (r *factsReader) calls(code *facts.Func) (sites []site) {
	deferred := map[string]bool{}
	for _, call := range code.Calls {
		switch role := sym.RoleOf(call.Callee); {
		case role.Allocating():
			sites = append(sites, r.allocation(code, call))
		case call.Kind == facts.Deferred:
			// The machine code repeats a deferred call at each return. It counts once.
			if !deferred[call.Callee] {
				sites = append(sites, r.site(Defer, call.Site, call.Callee))
			}
			deferred[call.Callee] = true
		case call.Kind == facts.Dynamic:
			sites = append(sites, r.site(Dynamic, call.Site, ""))
		case !role.Panics():
			sites = append(sites, r.site(Call, call.Site, call.Callee))
		}
	}
	return sites
}

// allocation returns the site of an allocator's call. Facts list the escaping values apart
// from the calls, and the address of the instruction is what joins the two.
func (r *factsReader) allocation(code *facts.Func, call facts.Call) site {
	s := r.site(Alloc, call.Site, call.Callee)
	s.what = "call to " + call.Callee
	if i := slices.IndexFunc(code.Escapes, func(e facts.Escape) bool { return e.Allocated && e.PC == call.PC }); i >= 0 {
		s.escapes = true
		s.what = wording.Escape(clip(code.Escapes[i].What), code.Escapes[i].Moved)
	}
	// The compiler can let append fill a buffer on the stack, and move that to the
	// heap on a later line. The move belongs to the append, as in compare.LinesOf.
	if i := slices.IndexFunc(code.Calls, func(other facts.Call) bool { return sym.MovesAppended(call.Callee, other.Callee) }); i >= 0 {
		s.After = r.lineOffset(code.Calls[i].Line)
	}
	return s
}
