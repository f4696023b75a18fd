package annotate

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A Func is an annotated function.
type Func struct {
	Summary
	Detail
}

// A Summary is what a table shows of a function. Counts include its closures.
type Summary struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	// Shape is the type arguments of generic code, as in "[int]".
	Shape string `json:"shape,omitempty"`
	// File is relative to the annotator's folder.
	File      string `json:"file"`
	Line      int    `json:"line"`
	Compiled  bool   `json:"compiled"`
	Inlinable bool   `json:"inlinable"`
	// Cost is 0 also where the compiler gave up before counting.
	Cost   int `json:"cost"`
	Size   int `json:"size"`
	Frame  int `json:"frame"`
	Bounds int `json:"bounds"`
	Allocs int `json:"allocs"`
	// Calls leaves out allocators and panics.
	Calls int `json:"calls"`
}

// A Detail is the rest of what is known of a function.
type Detail struct {
	// Verdict says whether it inlines, and why.
	Verdict string `json:"verdict"`
	// Remarks are what else a reader must know, such as output that was not understood.
	Remarks []string `json:"remarks,omitempty"`
	// Spending divides the cost. It is empty if no call has a share.
	Spending []Share `json:"spending,omitempty"`
	Lines    []Line  `json:"lines,omitempty"`
	// Trees has the inline tree of the function and of each closure that has one.
	Trees []*Node `json:"trees,omitempty"`
}

// A Line is a line of source with what the compiler made of it.
type Line struct {
	// File is set where it is not the function's own, under //line.
	File   string `json:"file,omitempty"`
	Number int    `json:"number"`
	Text   string `json:"text,omitempty"`
	Notes  []Note `json:"notes,omitempty"`
}

// A Kind is a class of notes.
type Kind string

// The kinds, in the order that they take on a line.
const (
	Inlined Kind = "inlined"
	Call    Kind = "call"
	Bounds  Kind = "bounds"
	Alloc   Kind = "alloc"
	Leak    Kind = "leak"
	Panic   Kind = "panic"
)

// A Note is one decision on a line.
type Note struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Flow is how a value reaches the heap.
	Flow []string `json:"flow,omitempty"`
}

// A Node is a function in an inline tree.
type Node struct {
	Name string `json:"name"`
	// At is the call, in the parent's source.
	At string `json:"at,omitempty"`
	// Bytes counts its instructions with those of its children.
	Bytes    int     `json:"bytes"`
	Children []*Node `json:"children,omitempty"`
}

// An Annotator annotates subjects.
type Annotator struct {
	// Dir is the absolute folder that file names are relative to.
	Dir string
	// ReadFile reads source by its absolute name.
	ReadFile func(name string) ([]byte, error)

	// last is the file that was read last: subjects come in source order.
	last sourceFile
}

// Annotate returns s with its source. It wants the compiler's messages.
func (a *Annotator) Annotate(s Subject) *Func {
	f := &Func{Summary: Summary{Package: s.Home.Path, Name: s.Decl.Name, Shape: s.shape(), File: a.relative(s.Decl.File), Line: s.Decl.Line}}
	var notes []placedNote
	if fn := s.Func; fn == nil {
		f.Verdict = whyNoCode(s.Decl)
	} else if !fn.Package.Want(output.Messages) {
		return f
	} else {
		f.Compiled, f.Inlinable, f.Cost, f.Size, f.Frame = true, fn.Verdict().Inlinable, fn.Verdict().Cost, fn.Size(), fn.Frame()
		f.Bounds, f.Allocs, f.Calls = fn.Count(program.Bounds), fn.Count(program.Alloc), fn.Count(program.Call)+fn.Count(program.Dynamic)
		f.Verdict, f.Remarks, f.Trees, notes = verdict(fn.Verdict()), remarks(s.Func), trees(s), s.notes()
	}
	a.addLines(f, s, notes)
	if f.Cost > 0 {
		f.Spending = s.spending(f.Lines)
	}
	return f
}

func (a *Annotator) relative(name string) string {
	if rel, err := filepath.Rel(a.Dir, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}

func whyNoCode(d *source.Func) string {
	switch {
	case d.Bodyless:
		return "has no Go body: it is written in assembly, or linked by name"
	case d.Generic:
		return "has no code: it is generic, and nothing in this build instantiates it"
	default:
		return "has no code: the compiler listed none"
	}
}

func verdict(fn program.Verdict) string {
	switch {
	case !fn.Inlinable && fn.Budget > 0:
		return fmt.Sprintf("does not inline: cost %d exceeds budget %d by %d", fn.Cost, fn.Budget, fn.Cost-fn.Budget)
	case !fn.Inlinable && fn.Reason == "":
		return "has no verdict from the inliner"
	case !fn.Inlinable:
		return "does not inline: " + fn.Reason
	case fn.Cost > program.InlineBudget:
		return fmt.Sprintf("is inlinable only where PGO finds the call hot: cost %d exceeds budget %d by %d", fn.Cost, program.InlineBudget, fn.Cost-program.InlineBudget)
	default:
		return fmt.Sprintf("is inlinable: cost %d of budget %d, %d to spare", fn.Cost, program.InlineBudget, program.InlineBudget-fn.Cost)
	}
}

func remarks(fn *program.Func) (list []string) {
	if fn.Home != fn.Package {
		list = append(list, "instantiated in "+fn.Package.Path)
	}
	if fn.Verdict().Big {
		list = append(list, fmt.Sprintf("a big function: it inlines only callees that cost at most %d", program.BigCallerBudget))
	}
	if gap, ok := fn.Gap(facts.GapListing, facts.GapLines, facts.GapMessage, facts.GapVerdict); ok {
		list = append(list, "may be incomplete: the output of "+fn.Package.Toolchain().Version+" was not understood: "+gap.Text)
	}
	return list
}

func trees(s Subject) (roots []*Node) {
	for _, code := range s.Func.Codes() {
		inlines := code.Inlines()
		if len(inlines) == 0 {
			continue
		}
		root := &Node{Name: code.Name(), Bytes: code.Size}
		nodes := make([]*Node, len(inlines))
		for i, call := range inlines {
			nodes[i] = &Node{Name: s.Short(call.Callee), At: fileLine(call.Call().Pos)}
		}
		for _, i := range inSourceOrder(inlines) {
			call, parent := inlines[i], root
			if call.Parent >= 0 {
				parent = nodes[call.Parent]
			}
			parent.Children = append(parent.Children, nodes[i])
			for up := i; up >= 0; up = inlines[up].Parent {
				for _, pcs := range call.Ranges {
					nodes[up].Bytes += pcs[1] - pcs[0]
				}
			}
		}
		roots = append(roots, root)
	}
	return roots
}

func inSourceOrder(calls []program.Inline) []int {
	order := make([]int, len(calls))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return calls[a].Call().Compare(calls[b].Call().Pos) })
	return order
}

func fileLine(pos source.Pos) string { return fmt.Sprintf("%s:%d", path.Base(pos.File), pos.Line) }
