package diff

import (
	"cmp"
	"errors"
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
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// ErrNoFacts reports a folder without facts files.
var ErrNoFacts = errors.New("no facts files: gcgate facts -o DIR writes them")

// A Folder is the facts files of one build.
type Folder struct{ *snapshot }

// Read reads the folder dir. The files of w's packages get paths relative to w.Cwd.
func Read(w *workspace.Workspace, dir string) (Folder, error) {
	packages, err := readDir(workspace.Abs(w.Cwd, dir))
	if err != nil {
		return Folder{}, err
	}
	s := &snapshot{Side{dir, packages[0].Go, packages[0].GOOS, packages[0].GOARCH}, map[string]string{}, map[funcKey][]*function{}}
	dirs := map[string]string{}
	for _, p := range packages {
		s.packages[p.Path] = firstGap(p.Gaps)
		for _, fn := range p.Funcs {
			f := &function{key: funcKey{p.Path, variantOf(p.id, p.Path), sym.PlainName(fn.Name)}, name: fn.Name, symbol: fn.Symbol, compiledIn: p.Path}
			if fn.Origin != "" {
				f.key.path = fn.Origin
			}
			if dirs[f.key.path] == "" {
				dirs[f.key.path] = f.key.path
				if u := w.Locate(f.key.path); u != nil {
					dirs[f.key.path] = relative(w.Cwd, u.Dir)
				}
			}
			r := &factsReader{Func: fn, dir: dirs[f.key.path]}
			f.at, f.reader = r.locate(fn.Pos), r
			s.add(f)
		}
	}
	return Folder{s}, nil
}

// CompareFolders returns what changed from old to now.
func CompareFolders(old, now Folder, opts Options) (*Report, error) {
	for _, k := range siteKinds {
		if !k.inFacts && slices.Contains(opts.FailOn, k.Kind) {
			return nil, fmt.Errorf("facts files do not list %s: compare with a revision", k.many)
		}
	}
	return compareSnapshots(old.snapshot, now.snapshot, opts)
}

type factsFile struct {
	// id is the import path, with the go command's suffix for a test or PGO variant.
	id string
	*facts.Package
}

func (p factsFile) target() string { return p.Go + " " + p.GOOS + "/" + p.GOARCH }

func readDir(dir string) (packages []factsFile, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		stem, isJSON := strings.CutSuffix(e.Name(), ".json")
		if !isJSON || e.IsDir() || strings.HasPrefix(stem, ".") {
			continue
		}
		pkg, err := facts.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		packages = append(packages, factsFile{factsfile.ID(e.Name(), pkg), pkg})
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s has %w", dir, ErrNoFacts)
	}
	for _, p := range packages {
		if first := packages[0]; p.target() != first.target() {
			return nil, fmt.Errorf("%s mixes builds: %s is from %s, and %s from %s: write the facts into an empty folder", dir, first.id, first.target(), p.id, p.target())
		}
	}
	slices.SortStableFunc(packages, func(a, b factsFile) int { return strings.Compare(a.id, b.id) })
	return packages, nil
}

// firstGap passes over unknown lines, which no count depends on.
func firstGap(gaps []facts.Gap) string {
	if i := slices.IndexFunc(gaps, func(g facts.Gap) bool { return g.Kind != facts.GapLines }); i >= 0 {
		return cmp.Or(gaps[i].Text, string(gaps[i].Kind))
	}
	return ""
}

// A factsReader has no source, and of frequencies only whether a site is in a loop.
type factsReader struct {
	*facts.Func
	// dir is the folder of the package, or else its import path.
	dir string
}

func (r *factsReader) locate(pos facts.Pos) Location {
	if pos.File == "" {
		pos = r.Pos
	}
	return Location{path.Join(r.dir, pos.File), pos.Line}
}

func (r *factsReader) size() int  { return r.TotalSize() }
func (r *factsReader) frame() int { return r.MaxFrame() }

func (r *factsReader) verdict() program.Verdict {
	return program.Verdict{Inlinable: r.Inlinable, Cost: r.Cost, Budget: r.Budget, Reason: r.Reason, Big: r.Big}
}

func (r *factsReader) leaks() (list []leak, known bool) {
	for _, l := range r.Leaks {
		found := leak{Leak: program.Leak{Param: l.Param, Content: l.Content, Pos: source.Pos{Line: l.Line}}, at: r.locate(l.Pos)}
		for _, step := range l.Flow {
			found.flow = append(found.flow, Note{r.locate(step.Pos), "flows through " + step.Text})
		}
		list = append(list, found)
	}
	return list, true
}

func (r *factsReader) features() []string {
	b := r.body()
	features := []string{fmt.Sprint(r.Size, r.Cost, r.Frame)}
	for _, s := range slices.Concat(b.sites, b.inlined) {
		features = append(features, string(s.kind)+" "+s.callee, string(s.kind)+" "+s.After)
	}
	return features
}

// isOwn reports whether symbol is the function or one of its closures.
func (r *factsReader) isOwn(symbol string) bool {
	pkg, name := sym.Split(symbol)
	ownPkg, ownName := sym.Split(r.Symbol)
	return pkg == ownPkg && (name == ownName || sym.IsClosureOf(name, ownName))
}

// site puts the line's distance from the start of the function into After, since facts have no source text.
func (r *factsReader) site(kind Kind, s facts.Site, callee string) site {
	out := site{Site: compare.Site{Frequency: program.Branch, After: strconv.Itoa(s.Line - r.Line), Count: 1, Allocator: kind == Alloc}, kind: kind, at: r.locate(s.Pos), callee: callee}
	if s.Loop {
		out.Frequency = program.Loop
	}
	for _, frame := range s.Stack {
		if out.through = append(out.through, frame.Func); r.isOwn(frame.Func) {
			out.through = nil
		}
	}
	return out
}

func (r *factsReader) body() *body {
	b := new(body)
	for code := range r.Code() {
		if b.gap == "" {
			b.gap = firstGap(code.Gaps)
		}
		for _, s := range code.Bounds {
			b.sites = append(b.sites, r.site(Bounds, s, ""))
		}
		b.sites = append(b.sites, r.calls(code)...)
		for i, node := range code.Inlined {
			// A parent comes before its children, and a file that says otherwise is not followed.
			for parent := code.Inlined[i].Parent; 0 <= parent && parent < i && !r.isOwn(code.Inlined[parent].Func); parent = code.Inlined[i].Parent {
				i = parent
			}
			b.inlined = append(b.inlined, r.site(Inline, facts.Site{Pos: code.Inlined[i].Pos}, node.Func))
		}
	}
	for _, e := range r.Elided {
		b.elided = append(b.elided, r.site(Inline, facts.Site{Pos: e.Pos}, e.Func))
	}
	return b
}

func (r *factsReader) calls(code *facts.Func) (sites []site) {
	escaping := map[int]string{}
	for _, e := range slices.Backward(code.Escapes) {
		if e.Allocated {
			escaping[e.PC] = e.What
		}
	}
	deferred := map[string]bool{}
	for _, call := range code.Calls {
		switch role := sym.RoleOf(call.Callee); {
		case role.Allocating():
			s := r.site(Alloc, call.Site, call.Callee)
			what, escapes := escaping[call.PC]
			s.what, s.escapes = describeAllocation(call.Callee, what), escapes
			if i := slices.IndexFunc(code.Calls, func(other facts.Call) bool { return sym.MovesAppended(call.Callee, other.Callee) }); i >= 0 {
				s.After = strconv.Itoa(code.Calls[i].Line - r.Line)
			}
			sites = append(sites, s)
		case call.Kind == facts.Deferred:
			// It is repeated at each return.
			if !deferred[call.Callee] {
				deferred[call.Callee], sites = true, append(sites, r.site(Defer, call.Site, call.Callee))
			}
		case call.Kind == facts.Dynamic:
			sites = append(sites, r.site(Kind(program.Dynamic), call.Site, ""))
		case !role.Panics():
			sites = append(sites, r.site(Kind(program.Call), call.Site, call.Callee))
		}
	}
	return sites
}
