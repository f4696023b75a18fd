package checks

import (
	"cmp"

	"github.com/gcgate/gcgate/internal/calltree"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
)

// This file puts an allocation into words, and says what to do about it.

// describeGarbage says what an edge allocates, and why that memory is not kept.
func describeGarbage(e *calltree.Edge, from string) string {
	switch call := e.Frame; {
	case e.Reason == nil && e.Unknown != 0:
		return "does not pass on the error of " + sym.ShortName(e.Symbol, e.Site.Code.Package.LinkPath) + ", which may allocate when it fails"
	case e.Reason == nil:
		return describeAllocator(e.Site.Callee)
	case e.Unknown != 0:
		return "grows a buffer, and " + e.Reason.String()
	case call.Call != nil:
		// The edge is from a ruling on a call, and not on an allocator.
		return "allocates in " + sym.ShortName(program.SymbolOf(call.Callee.Names[0]), from) + ": " + e.Reason.String()
	case sym.Kind(e.Site.Callee) == sym.KindMapAssign:
		return "grows a map, but " + e.Reason.String()
	}
	return "grows a buffer, but " + e.Reason.String()
}

// allocatedBy says what each kind of allocator is called for.
var allocatedBy = map[string]string{
	sym.KindConvert:   "a value to put in an interface",
	sym.KindConcat:    "a concatenation",
	sym.KindMakeSlice: "a slice",
	sym.KindMakeChan:  "a channel",
	sym.KindMakeMap:   "room in a map",
	sym.KindMapAssign: "room in a map",
	sym.KindGrowSlice: "room for append",
}

func describeAllocator(symbol string) string {
	what := "a value"
	switch known := allocatedBy[sym.Kind(symbol)]; {
	case known != "":
		what = known
	case sym.AllocatesDefer(symbol):
		what = "the record of a defer in a loop"
	case symbol == sym.NewProc:
		what = "a goroutine"
	case sym.ConvertsString(symbol):
		what = "a conversion to or from a string"
	}
	return "allocates " + what + " (" + sym.ShortName(symbol, "") + ")"
}

// adviseOnAllocation implements Effect.Advise.
func adviseOnAllocation(pass *Pass, first, last *calltree.Edge, mode flow.Mode) (advice Diagnostic) {
	if l, ok := last.Reason.(loss); ok {
		return adviseOnLoss(pass, last, l)
	}
	if !pass.isUsers(last.Frame.Frame) && (first != last || len(pass.usersFrames(last.Site)) < len(last.Site.Callees())) {
		return Diagnostic{}
	}
	if last.Site.Role == sym.Grows && mode == flow.Every {
		advice.Hint = "if the buffer is kept between calls, require nogarbage in place of noalloc"
	}
	// For a plain allocation in the main module, the compiler's messages say what escapes, and how.
	if site := first.Site; first == last && site.MayEscape() && site.Code.Package.Main {
		escape := pass.whyEscapes(site)
		escape.Hint = cmp.Or(escape.Hint, advice.Hint)
		escape.Optional = append(escape.Optional, Evidence{site.Code.Package, output.Messages})
		return escape
	}
	return advice
}

// adviseOnLoss points to the line that loses a buffer. It has a hint only if the user's code does that.
func adviseOnLoss(pass *Pass, e *calltree.Edge, l loss) (advice Diagnostic) {
	if l.At.Line > 0 && l.Reason == flow.NotShown {
		advice.Notes = []finding.Note{pass.note(l.At, "what this does to the buffer could not be followed")}
	} else if l.At.Line > 0 {
		advice.Notes = []finding.Note{pass.note(l.At, "the buffer is dropped here")}
	}
	isUsers := pass.isUsers(e.Frame.Frame)
	if l.In != nil {
		isUsers = pass.isUsersPackage(e.Site.Code.Package.Lookup(l.In.LinkPath))
	}
	switch {
	case !isUsers:
		return advice
	case l.Reason == flow.NotShown:
		advice.Hint = "reach the buffer through a parameter, a field or a package's variable, or accept it with //gcgate:allow " + pass.Check.Name + " REASON"
	case l.Reason == flow.NotPutBack:
		advice.Hint = "put the object back on every path that returns no error, as with defer"
	case sym.Kind(e.Site.Callee) == sym.KindMapAssign:
		advice.Hint = "keep the map in a field, and clear it before it is filled"
	case l.Reason == flow.Replaced:
		advice.Hint = "empty the buffer with b = b[:0], which keeps its room"
	default:
		advice.Hint = "keep the buffer in a field, and store what append returns there: e.buf = append(e.buf[:0], ...); or take it from the caller and return it"
	}
	return advice
}
