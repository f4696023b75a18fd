// Package flow answers what machine code cannot tell about a call tree. It works on
// the SSA of one declaration at a time, which package decl builds, and never runs
// the compiler.
//
// Machine code says where an allocator is called. This package says whether that call
// can run, and whether it goes on running once the program is warm. It has three parts,
// each built on the one before:
//
//   - Paths: which blocks of a function can run. Constant arguments, known types and
//     lengths rule some out (paths.go, lengths.go, prove.go), and others lead only to
//     an error (failure.go).
//   - Calls: what a call through a func value, an interface or a type parameter runs
//     (callee.go, methods.go).
//   - Buffers: whether the memory that an append or make allocates is kept for the
//     next call (buffers.go has the overview).
//
// The answers depend on the caller, so a function is looked at in three degrees of detail:
//
//	Func      a function, a function literal, or the body of a range-over-func loop
//	Instance  a Func with what its caller fixes: constants, types, func values and lengths
//	Context   an Instance with what its callers do with the buffers that it grows
//
// Equal instances and contexts are one pointer, so a call tree shares its common parts.
//
// Every answer that favours the program needs a positive argument, and the zero value
// of each result is "not shown". What cannot be worked out is a line that is reached,
// a callee that is unknown, and a buffer that may be lost. What is believed of the
// standard library without such an argument is in one table, in std.go.
package flow

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
	"github.com/gcgate/gcgate/internal/graph"
	"github.com/gcgate/gcgate/internal/source"
)

// A World holds all that has been worked out about one build. It is not safe for concurrent use.
type World struct {
	decls *decl.World
	// built has the result of building each declaration, and funcs each function in those.
	built map[*decl.Decl]built
	funcs map[*ssa.Function]*Func
	// lastID numbers functions, instances and locations in the order in which they are made.
	lastID int
	// effort counts the steps of the analysis of buffers, which a large recursive program could make endless.
	effort int

	sentinels    map[token.Pos]bool
	methods      map[decl.Name]decl.Member
	addressTaken map[token.Pos]bool

	locations map[locationKey]*location
	origins   map[origin]*origin
	fields    map[token.Pos]fieldInfo
	summaries *graph.Search[*Instance]
}

type built struct {
	top *Func
	err error
}

// NewWorld returns a world for the packages that share decls.
func NewWorld(decls *decl.World) *World {
	w := &World{
		decls: decls, built: map[*decl.Decl]built{}, funcs: map[*ssa.Function]*Func{},
		sentinels: map[token.Pos]bool{}, methods: map[decl.Name]decl.Member{}, addressTaken: map[token.Pos]bool{},
		locations: map[locationKey]*location{}, origins: map[origin]*origin{}, fields: map[token.Pos]fieldInfo{},
	}
	w.summaries = graph.NewSearch(w.visitCallees, w.summarise)
	return w
}

func (w *World) nextID() int {
	w.lastID++
	return w.lastID
}

func (w *World) line(at token.Pos) source.Pos {
	if !at.IsValid() {
		return source.Pos{}
	}
	file, line := w.decls.Line(at)
	return source.Pos{File: file, Line: line}
}

// build returns the function that d declares or, for a variable, its initialiser.
func (w *World) build(d *decl.Decl) (*Func, error) {
	b, done := w.built[d]
	if !done {
		var code *ssa.Function
		if code, b.err = d.SSA(); b.err == nil {
			b.top = w.newFunc(d, code, nil)
		}
		w.built[d] = b
	}
	return b.top, b.err
}

// FuncAt returns the function on a line of the declaration in p that is called "F",
// "T.M" or, for a literal at package level, by its variable's name. With literal set
// it returns the innermost function literal there, if there is one.
//
// It returns nil if there is no such function, or if there are two literals on the
// line. The error says why the declaration could not be read.
func (w *World) FuncAt(p *decl.Package, name string, at source.Pos, literal bool) (*Func, error) {
	for _, d := range p.Decls(name) {
		top, err := w.build(d)
		if err != nil {
			return nil, err
		}
		if f := top.funcAt(at, literal); f != nil {
			return f, nil
		}
	}
	return nil, p.Err()
}
