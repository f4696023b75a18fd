package capture

import (
	"fmt"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
	"github.com/gcgate/gcgate/internal/objfile"
)

// A codeReader turns one listing into facts.
type codeReader struct {
	*builder
	holder  *holder
	listing *gcout.Listing
	fn      *facts.Func
	lines   *objfile.Lines
}

func (b *builder) code(h *holder, l *gcout.Listing) *facts.Func {
	_, name := sym.Split(l.Symbol)
	fn := &facts.Func{Name: name, Symbol: l.Symbol, Pos: b.pos(l.Pos), Size: l.Size, Frame: l.Frame, Decl: -1}
	r := &codeReader{builder: b, holder: h, listing: l, fn: fn}
	if l.Unknown != "" {
		addGap(&fn.Gaps, facts.GapListing, l.Unknown)
	}
	r.checkAgainstObject()
	r.inlineTree()

	var repeated []bool
	fn.Steps, repeated = r.controlFlow()
	for i, op := range l.Ops {
		r.extend(op.Pos)
		if op.Kind == gcout.Call || op.Kind == gcout.TailCall {
			r.call(op, i, repeated[i] || sym.IsRangeBody(l.Symbol))
		}
	}
	for _, ref := range l.Refs {
		fn.Refs = append(fn.Refs, facts.Ref{Pos: b.pos(ref.Pos), Func: ref.Symbol})
	}
	return fn
}

// checkAgainstObject catches a listing that spells a call in some new way.
func (r *codeReader) checkAgainstObject() {
	object, ok := r.objects[keyOf(r.listing.Symbol, r.listing.Size)]
	if !ok {
		return
	}
	if r.pkg.GOARCH == "wasm" {
		r.fn.Size = object.Bytes()
	}
	if len(r.listing.Tree) > 0 {
		r.lines = new(object.Lines())
	}
	calls := 0
	for _, op := range r.listing.Ops {
		if op.Kind == gcout.Call || op.Kind == gcout.TailCall || op.Kind == gcout.TableJump {
			calls++
		}
	}
	if n := object.Calls(); n > calls {
		addGap(&r.fn.Gaps, facts.GapListing, fmt.Sprintf("the object file has %d calls where the listing shows %d", n, calls))
	}
}

func (r *codeReader) extend(pos gcout.Pos) {
	if r.lineKey(pos).file == r.holder.start.file {
		r.holder.lastLine = max(r.holder.lastLine, int(pos.Line))
	}
}

func (r *codeReader) inlineTree() {
	l := r.listing
	for _, node := range l.Tree {
		own := node.Parent < 0 || r.holdsCode(r.holder, l.Tree[node.Parent].Func, node.Pos)
		r.fn.Inlined = append(r.fn.Inlined, facts.Inline{Func: node.Func, Parent: node.Parent, Pos: r.pos(node.Pos), Own: own})
	}
	for i, region := range l.Regions {
		end := l.Size
		if i+1 < len(l.Regions) {
			end = int(l.Regions[i+1].PC)
		}
		if region.Inline >= 0 {
			node := &r.fn.Inlined[region.Inline]
			node.Ranges = append(node.Ranges, [2]int{int(region.PC), end})
		}
	}
}

func (r *codeReader) call(op gcout.Op, step int, loop bool) {
	role := sym.RoleOf(op.Callee)
	upkeep := role == sym.StackGrowth || role == sym.WriteBarrier
	if upkeep && r.pkg.Depth < facts.DepthFull {
		return
	}
	site := r.site(op)
	site.Loop = loop
	if upkeep {
		r.fn.Upkeep = append(r.fn.Upkeep, facts.Call{Callee: op.Callee, Site: site, Step: step})
		return
	}
	if role == sym.BoundsPanic {
		r.fn.Bounds = append(r.fn.Bounds, site)
		return
	}
	r.fn.Recovers = r.fn.Recovers || op.Callee == "runtime.gorecover"
	kind := facts.Direct
	if op.Deferred {
		kind = facts.Deferred
	} else if op.Callee == "" {
		kind = facts.Dynamic
	}
	r.fn.Calls = append(r.fn.Calls, facts.Call{Callee: op.Callee, Kind: kind, Site: site, Step: step})
	if role == sym.Boxes || role == sym.Builds || role == sym.Grows {
		r.holder.allocators = append(r.holder.allocators, allocator{code: r.fn, site: site, role: role, callee: op.Callee, at: r.lineKey(op.Pos)})
	}
}

// site places an instruction. The listing gives the outermost position, the
// inline tree those in between, and the object file the innermost.
func (r *codeReader) site(op gcout.Op) facts.Site {
	site := facts.Site{Pos: r.pos(op.Pos), PC: int(op.PC)}
	node := r.listing.InlineAt(op.PC)
	if node < 0 {
		return site
	}
	pos := r.innermost(op.PC, r.listing.Tree[node].Func)
	for ; node >= 0; node = r.listing.Tree[node].Parent {
		call := r.listing.Tree[node]
		own := pos.File != "" && r.holdsCode(r.holder, call.Func, pos)
		if own {
			r.extend(pos)
		}
		site.Stack = append(site.Stack, facts.Frame{Func: call.Func, Pos: r.pos(pos), Own: own})
		pos = call.Pos
	}
	site.Stack = append(site.Stack, facts.Frame{Func: r.listing.Symbol, Pos: r.pos(pos), Own: true})
	site.Pos = site.Stack[slices.IndexFunc(site.Stack, func(f facts.Frame) bool { return f.Own })].Pos
	slices.Reverse(site.Stack)
	return site
}

func (r *codeReader) innermost(pc int32, inlined string) gcout.Pos {
	if r.lines != nil {
		if file, line, ok := r.lines.At(int(pc)); ok {
			return gcout.Pos{File: file, Line: int32(line)}
		}
	}
	if r.holder.holds(sym.LocalName(inlined)) {
		addGap(&r.fn.Gaps, facts.GapLines, "the object file gives no line inside "+sym.LocalName(inlined))
	}
	return gcout.Pos{}
}
