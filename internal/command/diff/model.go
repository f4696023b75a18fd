package diff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A reading is one round of one side's model.
type reading struct {
	*build
	allows  check.Allows
	garbage check.GarbageFinder
	startup *startup
	files   map[string]string
}

// snapshot lists the functions of the named packages, and counts the generic ones that have no instance.
func (b *build) snapshot(p *program.Program) (s *snapshot, skipped int) {
	r := &reading{build: b, allows: check.AllowsOf(p), garbage: check.NewGarbageFinder(p), startup: new(startup), files: map[string]string{}}
	s = &snapshot{Side{Label: b.label}, map[string]string{}, map[funcKey][]*function{}}
	generic := map[funcKey]bool{}
	for _, u := range b.named {
		pkg := p.Package(u)
		t := pkg.Toolchain()
		s.Go, s.GOOS, s.GOARCH, s.packages[pkg.Path] = t.Version, t.GOOS, t.GOARCH, cmp.Or(s.packages[pkg.Path], firstGap(pkg.Gaps()))
		var funcs []*program.Func
		for _, d := range pkg.Decls() {
			if funcs = append(funcs, pkg.FuncsOf(pkg, d)...); d.Generic {
				generic[funcKey{path: pkg.Path, name: sym.PlainName(d.Name)}] = true
			}
		}
		for _, fn := range append(funcs, pkg.Instances(func(home *program.Package, _ string) bool { return home.Main })...) {
			s.add(&function{
				key:  funcKey{fn.Home.Path, variantOf(pkg.ID, pkg.Path), sym.PlainName(fn.Decl.Name)},
				name: fn.Decl.Name, symbol: fn.Main.Symbol, at: r.locate(fn.Decl.Pos), compiledIn: pkg.Path, reader: &modelReader{Func: fn, reading: r},
			})
		}
	}
	for key := range s.funcs {
		delete(generic, funcKey{path: key.path, name: key.name})
	}
	return s, len(generic)
}

func (r *reading) locate(pos source.Pos) Location {
	if r.files[pos.File] == "" && pos.File != "" {
		r.files[pos.File] = relative(r.dir, pos.File)
	}
	return Location{r.files[pos.File], pos.Line}
}

func relative(cwd, name string) string {
	if rel, err := filepath.Rel(cwd, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}

type modelReader struct {
	*program.Func
	*reading
}

// modelOf returns nil for a function of a facts file.
func modelOf(f *function) *modelReader {
	r, _ := f.reader.(*modelReader)
	return r
}

func (r *modelReader) size() int                { return r.Size() }
func (r *modelReader) frame() int               { return r.Frame() }
func (r *modelReader) verdict() program.Verdict { return r.Verdict() }

func (r *modelReader) leaks() (list []leak, known bool) {
	for _, l := range r.Leaks() {
		found := leak{Leak: l, at: r.locate(l.Pos)}
		for _, step := range l.Flow {
			found.flow = append(found.flow, Note{r.locate(step.Pos), "flows through " + step.Text})
		}
		list = append(list, found)
	}
	return list, r.Package.Has(output.Messages)
}

func (r *modelReader) features() []string {
	return append(compare.Phrases(string(r.Decl.Body())), r.Decl.Signature())
}

func (r *modelReader) body() *body {
	b := new(body)
	for _, c := range r.Codes() {
		b.gap = cmp.Or(b.gap, firstGap(c.Gaps()))
		for _, s := range c.Sites() {
			if !s.Shared && s.Kind != program.Panic && s.Kind != program.Growth {
				b.sites = append(b.sites, r.site(s))
			}
		}
		for _, n := range c.Inlines() {
			at := n.Stack[0]
			for _, frame := range n.Stack {
				if frame.Own {
					at = frame
				}
			}
			b.inlined = append(b.inlined, r.call(n.Callee, at.Pos))
		}
	}
	if r.Package.Has(output.Messages) {
		for _, e := range r.Elided() {
			b.elided = append(b.elided, r.call(e.Callee, e.Pos))
		}
		if gap, found := r.Gap(facts.GapMessage, facts.GapVerdict); found {
			b.gap = cmp.Or(b.gap, firstGap([]facts.Gap{gap}))
		}
	}
	return b
}

func (r *modelReader) call(callee string, at source.Pos) site {
	return site{Site: compare.Site{Text: compare.Line{Decl: r.Decl, Pos: at}.Text(), Count: 1}, kind: Inline, at: r.locate(at), callee: callee}
}

func (r *modelReader) site(s *program.Site) site {
	own, inlined := compare.LinesOf(s)
	out := site{Site: compare.Describe(s, s.Frequency()), kind: Kind(s.Kind), at: r.locate(cmp.Or(s.Pos, r.Decl.Pos)), callee: s.Callee, inner: inlined.Text(), model: s}
	own.Line--
	out.After, out.spared = own.Text(), r.allows.Site(s, s.Kind)
	for _, frame := range s.Callees() {
		out.through = append(out.through, frame.Symbol)
	}
	switch {
	case s.Kind == program.Alloc:
		what := ""
		if out.escapes = r.Package.Has(output.Messages) && s.Escapes(); out.escapes {
			what = s.Escaping().What
		}
		out.what = describeAllocation(s.Callee, what)
	case s.Bytes > 0:
		// Bytes are what is compared, so that a copy cannot grow unseen.
		out.Count, out.what = s.Bytes, fmt.Sprintf("copy of %d bytes", s.Bytes)
	case s.Deferred:
		out.kind = Defer
	}
	return out
}

func describeAllocation(allocator, escaping string) string {
	if escaping != "" {
		return clip(escaping) + " escapes to the heap"
	}
	return "call to " + allocator
}

// hasSameCode reports whether two functions are written alike, and have all their
// calls and jumps in the same places. Their sites are then the same.
func hasSameCode(old, now *modelReader) bool {
	return string(old.Decl.Text()) == string(now.Decl.Text()) && slices.EqualFunc(old.Codes(), now.Codes(), func(a, b *program.Code) bool {
		x, y := a.Machine(), b.Machine()
		return a.Size == b.Size && a.Frame == b.Frame && x.Unknown == "" && y.Unknown == "" && slices.Equal(x.Marks, y.Marks) &&
			slices.EqualFunc(x.Tree, y.Tree, func(m, n code.Inline) bool { return m.Func == n.Func }) &&
			slices.EqualFunc(x.Ops, y.Ops, func(m, n code.Op) bool {
				return m.PC == n.PC && m.Target == n.Target && (m.Callee == n.Callee || strings.HasSuffix(m.Callee, "#") && sym.TrimInlineHash(m.Callee) == sym.TrimInlineHash(n.Callee))
			})
	})
}
