package annotate

import "github.com/gcgate/gcgate/internal/program"

// A Func is an annotated function. It is in two parts because the HTML report
// loads every Summary at once, and a Detail only when that function is opened.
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
	Cost  int `json:"cost"`
	Size  int `json:"size"`
	Frame int `json:"frame"`
	// Sites counts its sites by kind.
	Sites map[program.Kind]int `json:"sites,omitempty"`
	// Calls is nil where its calls were not followed.
	Calls *Calls `json:"calls,omitempty"`
	// Inlined counts its copies in other functions.
	Inlined Copies `json:"inlined"`
	// Time is nil without a profile.
	Time *Time `json:"time,omitempty"`
}

// Calls counts the calls of a function that can allocate, and those of the rest that cannot be followed to the end.
type Calls struct {
	Allocating int `json:"allocating"`
	Unknown    int `json:"unknown"`
}

// Copies are the inlined calls of one function.
type Copies struct {
	Places int `json:"places"`
	// Bytes counts their instructions, with what was inlined into them.
	Bytes int `json:"bytes"`
}

// A Time is a part of a profile, in percent of all its samples.
type Time struct {
	// Self is in its machine code, inlined calls included. Total adds the calls that remain.
	Self  float64 `json:"self"`
	Total float64 `json:"total"`
}

// A Detail is the rest of what is known of a function.
type Detail struct {
	// Verdict says whether it inlines, and why.
	Verdict string `json:"verdict"`
	// Remarks are what else a reader must know, such as output that was not understood.
	Remarks []string `json:"remarks,omitempty"`
	// Spending has the inline cost of each statement, in source order. They add up to Cost.
	Spending []Share `json:"spending,omitempty"`
	// Advice says how to bring the cost within the budget.
	Advice string `json:"advice,omitempty"`
	Lines  []Line `json:"lines,omitempty"`
	// Trees has the inline tree of the function and of each closure that has one.
	Trees []*Node `json:"trees,omitempty"`
}

// A Share is what one statement, without those nested in it, adds to the inline cost.
type Share struct {
	// File is set where it is not the function's own, under //line.
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
	Cost int    `json:"cost"`
}

// A Line is a line of source with what the compiler made of it.
type Line struct {
	// File is set where it is not the function's own, under //line.
	File   string `json:"file,omitempty"`
	Number int    `json:"number"`
	Text   string `json:"text,omitempty"`
	// Cost is that of the statements that start on it.
	Cost      int        `json:"cost,omitempty"`
	Time      *Time      `json:"time,omitempty"`
	Decisions []Decision `json:"notes,omitempty"`
}

// The kinds of decisions that are not sites.
const (
	Inlined program.Kind = "inlined"
	Leak    program.Kind = "leak"
	Message program.Kind = "message"
	// CalleeAlloc is a call that can allocate, and CalleeUnknown one that cannot be followed to the end.
	CalleeAlloc   program.Kind = "allocates"
	CalleeUnknown program.Kind = "unknown"
)

// A Decision is one thing that the compiler did on a line, such as to inline a call or keep a bounds check.
type Decision struct {
	Kind program.Kind `json:"kind"`
	Text string       `json:"text"`
	// Flow is how a value reaches the heap.
	Flow []string `json:"flow,omitempty"`
	// Reach is set for the kinds CalleeAlloc and CalleeUnknown.
	Reach *Reach `json:"reaches,omitempty"`

	// column orders the decisions of one kind.
	column int
}

// A Reach is the place that a call leads to: an allocation, or a call that cannot be followed.
type Reach struct {
	// Chain names the functions on the way, as a finding does.
	Chain []string `json:"chain,omitempty"`
	Func  string   `json:"func"`
	File  string   `json:"file,omitempty"`
	Line  int      `json:"line,omitempty"`
	// Exempt says that nogarbage does not count it.
	Exempt bool `json:"exempt"`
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
