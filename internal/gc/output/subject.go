package output

// This file answers questions about the text inside a message, so that no other
// package needs to know how the compiler words one.

import (
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// InlinedCallee returns the function of which m says that a call was inlined.
func (m *Message) InlinedCallee() (name string, ok bool) {
	return strings.CutPrefix(m.Text, "inlining call to ")
}

// IsBoundsCheck reports whether m says that a bounds check remains.
func (m *Message) IsBoundsCheck() bool {
	return m.Kind == Remark && strings.HasPrefix(m.Text, "Found ")
}

// IsVerdict reports whether m is the inliner's decision on a function, as against one on a call.
func (m *Message) IsVerdict() bool {
	return m.Kind == CanInline || m.Kind == CannotInline || m.Kind == BigFunction
}

// SinkIsHeap reports whether a parameter leaks straight to the heap, not to a variable or result.
func (e *Explanation) SinkIsHeap() bool { return strings.HasPrefix(e.Sink, "{") }

// ShortReason returns the inliner's reason without the words that only introduce a cost.
func ShortReason(reason string) string { return strings.TrimPrefix(reason, "function too complex: ") }

// UnhandledStatement returns the kind of statement, such as "defer", that the inliner's reason names.
func UnhandledStatement(reason string) (statement string, ok bool) {
	statement, ok = strings.CutPrefix(reason, "unhandled op ")
	return strings.ToLower(statement), ok
}

// BlamesDirective reports whether the inliner's reason is a directive such as //go:noinline.
func BlamesDirective(reason string) bool { return strings.Contains(reason, "go:") }

// CutQualifier splits the package's name off a function of another package.
// Messages give that name, not the import path: "bytes.(*Buffer).Len".
func CutQualifier(name string) (pkgName, local string, ok bool) { return strings.Cut(name, ".") }

// The roles with which the text of a FlowStep can end, as in "f(p) (call parameter)".
const (
	RoleArgument  = "(call parameter)"
	RoleTooLarge  = "(too large for stack)"
	RoleInterface = "(interface-converted)"
	RoleCaptured  = "(captured by a closure)"
)

// StepExpr returns the start of the expression in the text of a FlowStep, without its role.
func StepExpr(text string) string {
	expr, _, _ := strings.Cut(text, " (")
	return expr
}

// StepArguments returns the arguments of a call of the function name in the text of
// a FlowStep. A receiver counts as the first. The split is rough: it cuts at every comma.
func StepArguments(text, name string) (args []string, ok bool) {
	_, list, ok := strings.Cut(text, name+"(")
	return strings.Split(list, ", "), ok
}

// IsLiteral reports whether the subject of a message is a lone string or number.
// Escape analysis can report one, but it lives in static data and is never allocated.
func IsLiteral(expr string) bool {
	_, notString := strconv.Unquote(expr)
	_, notNumber := strconv.ParseFloat(expr, 64)
	return notString == nil || notNumber == nil && strings.ContainsAny(expr[:1], "-0123456789")
}

// MayAllocate reports whether allocator is the kind of function that the compiler
// calls for expr, the subject of an Escapes or Moved message. For example,
// runtime.growslice fits only an append, and runtime.convT64 no variable.
func MayAllocate(allocator, expr string, isVariable bool) bool {
	role := sym.RoleOf(allocator)
	isAppend := expr == "append" || strings.HasPrefix(expr, "append(")
	switch {
	case isAppend || role == sym.Grows:
		return isAppend && role == sym.Grows
	case sym.Kind(allocator) == sym.KindNewObject:
		return !IsLiteral(expr)
	case isVariable:
		return false
	case role == sym.Boxes:
		return !IsLiteral(expr)
	}
	return MayBuild(allocator, expr)
}

// MayBuild reports whether allocator is the kind of function that computes expr:
// a make, a map literal, a concatenation or a conversion.
func MayBuild(allocator, expr string) bool {
	if sym.RoleOf(allocator) != sym.Builds {
		return false
	}
	isMake := strings.HasPrefix(expr, "make(")
	switch sym.Kind(allocator) {
	case sym.KindNewObject:
		return false
	case sym.KindMakeSlice:
		return isMake
	case sym.KindMakeMap:
		return isMake || strings.HasSuffix(expr, "}")
	case sym.KindConcat:
		// For []byte(a + b) the compiler joins the strings straight into a slice.
		return !isMake && (strings.Contains(expr, " + ") || strings.HasPrefix(allocator, "runtime.concatbyte"))
	}
	return strings.HasSuffix(expr, ")") && !isMake && !strings.HasPrefix(expr, "new(")
}
