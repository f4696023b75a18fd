package facts

import (
	"path"
	"slices"
	"strings"
)

// A Decl is a function as it stands in source, whether compiled here or not.
type Decl struct {
	// Name is "F", "T.M" or "(*T).M". A function literal at package level
	// takes the name of its variable.
	Name string
	// Alias is the name as it is written, where the receiver is an alias.
	Alias string
	Pos
	Span    Span
	Generic bool
	// Bodyless marks a function implemented in assembly or by linkname.
	Bodyless bool
	// Literal marks a function literal at package level.
	Literal bool
	// Test marks a function in a _test.go file.
	Test bool
	// Params are the receiver and the parameters.
	Params []Param
	// Loops covers the lines inside loop bodies.
	Loops Span
	// Endless covers the loops without a condition, or the whole of a body with a goto.
	Endless Span
	// Repeated covers the function literals that a loop calls by the name of their variable.
	Repeated Span
	Defers   []Defer
}

// A Param is a named receiver or parameter.
type Param struct {
	Name string
	Pos
}

// HasParam reports whether a message about name at pos concerns one of d's own
// parameters, as against a closure's.
func (d *Decl) HasParam(name string, pos Pos) bool {
	return slices.ContainsFunc(d.Params, func(p Param) bool {
		return p.SameLine(pos) && (p.Column != 0 && p.Column == pos.Column || p.Name == name && (p.Column == 0 || pos.Column == 0))
	})
}

// ParamLeaks returns the leaks of f that concern d's own parameters. The
// compiler reports no leak for a parameter that it moves to the heap whole.
func (d *Decl) ParamLeaks(f *Func) []Leak {
	var leaks []Leak
	for _, leak := range f.Leaks {
		if d.HasParam(leak.Param, leak.Pos) {
			leaks = append(leaks, leak)
		}
	}
	for _, e := range f.Escapes {
		name := e.What[strings.LastIndexByte(e.What, '.')+1:]
		if e.Moved && d.HasParam(name, e.Pos) {
			leaks = append(leaks, Leak{Param: name, Pos: e.Pos, Flow: e.Flow})
		}
	}
	return leaks
}

// A Defer is a defer statement.
type Defer struct {
	Pos
	Span Span
	// Computed marks a callee that is the result of an expression, as in
	// "defer f()()".
	Computed bool
}

// A Span is a set of source lines. It has several runs only under //line.
type Span []Lines

// Lines is a run of lines, both ends included.
type Lines struct {
	File     string
	From, To int
}

// Contains reports whether pos is on one of the lines.
func (s Span) Contains(pos Pos) bool {
	for _, r := range s {
		if r.From <= pos.Line && pos.Line <= r.To && sameFile(r.File, pos.File) {
			return true
		}
	}
	return false
}

// sameFile compares base names, which is all that a package knows of the files
// of the generic code that it compiles.
func sameFile(a, b string) bool { return a == b || path.Base(a) == path.Base(b) }

// A Target is what a directive is attached to.
type Target int

// The targets.
const (
	// TargetNone marks a misplaced directive.
	TargetNone Target = iota
	TargetFunc
	TargetStatement
	// TargetLine is gcassert's scope: the first line of a node.
	TargetLine
)

// A Directive is a comment that may be meant for gcgate, not yet interpreted.
type Directive struct {
	Pos
	// Text follows the colon.
	Text     string
	Gcassert bool
	// Loose marks a space before "gcgate", which prose can have too.
	Loose bool
	// Misspelt is what stands in place of "gcgate:", if not that.
	Misspelt string
	Target   Target
	// Decl indexes Package.Decls, unless Target is TargetNone.
	Decl int
	Span Span
	// Closure is the function literal that the statement defines, if any.
	Closure Pos
}
