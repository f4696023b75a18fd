package policy

import (
	"strings"
	"sync"

	"github.com/gcgate/gcgate/facts"
)

// An Argument is the kind of value that a check takes as a key of a rule.
type Argument int

// The kinds of argument. A check without one goes in require.
const (
	NoArgument Argument = iota
	LimitArgument
	GlobsArgument
	RegexpsArgument
)

// A Check is something that can be asserted of a function.
type Check struct {
	Name string
	// Summary completes "holds when".
	Summary string
	// Help says what counts, and Hint what to try first when it fails.
	Help, Hint string
	Argument   Argument
	// OnStatements marks a check of single sites, which a directive on a
	// statement, or in = "loops", can narrow.
	OnStatements bool

	// onClosures marks a check that a directive can apply to a function literal as a whole.
	onClosures bool
	// doubts are the gaps that leave it unproven.
	doubts []facts.GapKind
	judge  func(*subject)
}

// The names of the checks that the evaluator treats specially.
const (
	inline   = "inline"
	nobounds = "nobounds"
	noescape = "noescape"
	noalloc  = "noalloc"
)

var (
	registry     []*Check
	registryOnce sync.Once
)

// Checks returns every check.
func Checks() []*Check {
	registryOnce.Do(func() { registry = newChecks() })
	return registry
}

// CheckNamed returns the check of that name in any letter case, or nil.
func CheckNamed(name string) *Check {
	name = strings.TrimSpace(name)
	for _, c := range Checks() {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

func checkNames() (names []string) {
	for _, c := range Checks() {
		names = append(names, c.Name)
	}
	return names
}

func newChecks() []*Check {
	verdict := []facts.GapKind{facts.GapVerdict}
	code := []facts.GapKind{facts.GapListing}
	messages := []facts.GapKind{facts.GapVerdict, facts.GapMessage}
	all := []facts.GapKind{facts.GapVerdict, facts.GapMessage, facts.GapListing}
	return []*Check{{
		Name: "inlinable", onClosures: true, doubts: verdict, judge: judgeInlinable,
		Summary: "the compiler can inline the function",
		Help: "Says nothing of the callers: a very large one can still keep the call. Use inline for that.\n" +
			"A generic function is judged in each shape that is compiled.",
		Hint: "move the rare path into one function that is not inlined",
	}, {
		Name: inline, OnStatements: true, onClosures: true, doubts: []facts.GapKind{facts.GapVerdict, facts.GapListing}, judge: judgeInline,
		Summary: "the function is inlinable, and no direct call to it remains in the main module's non-test code",
		Help: "Reported at the declaration if it cannot be inlined, else at each call that remains.\n" +
			"Calls through an interface or a func value do not count.\n" +
			"On a statement it holds when every call written there is inlined; on a closure, when every use is.",
		Hint: "move the rare path into one function that is not inlined",
	}, {
		Name: nobounds, OnStatements: true, doubts: code, judge: judgeNoBounds,
		Summary: "no bounds check remains in the function, inlined callees included",
		Help: "Index and slice expressions both count, as does a check that always fails.\n" +
			"With in = \"loops\", a check hoisted out of the loop passes.",
		Hint: "range over the slice, or compare first: if uint(i) < uint(len(s))",
	}, {
		Name: noescape, OnStatements: true, doubts: all, judge: judgeNoEscape,
		Summary: "nothing in the function both escapes and is really allocated",
		Help: "A constant, bool or byte put in an interface escapes without allocating, and passes.\n" +
			"Allocation in callees, or of values that do not escape, is the business of noalloc.",
		Hint: "copy the value instead of keeping its address, or let the caller supply the memory",
	}, {
		Name: "noleak", doubts: messages, judge: judgeNoLeak,
		Summary: "neither the receiver nor a parameter leaks to the heap",
		Help: "A leak forces the caller's argument, or what the argument points to, onto the heap.\n" +
			"Returning a parameter is no leak.",
		Hint: "copy what must be kept, and do not pass the parameter to an interface method or func value",
	}, {
		Name: noalloc, OnStatements: true, doubts: code, judge: judgeNoAlloc,
		Summary: "neither the function nor anything it calls can allocate",
		Help: "Follows calls through the module, its dependencies and the standard library.\n" +
			"Code that can only end in a panic is spared. A dynamic call is unproven.\n" +
			"Use trust for a callee, or an allow directive for a statement, that you accept.",
		Hint: "let the caller supply the memory; if the allocation is rare, accept it with trust or //gcgate:allow noalloc",
	}, {
		Name: "nocall", OnStatements: true, doubts: code, judge: judgeNoCall,
		Summary: "no call remains but panics, stack growth and write barriers",
		Help:    "Calls into the runtime count, such as those for maps, copy and string comparison.",
		Hint:    "make the callee small enough to inline, or move the call out of the hot code",
	}, {
		Name: "nodynamic", OnStatements: true, doubts: code, judge: judgeNoDynamic,
		Summary: "no call through an interface or a func value remains",
		Help:    "A call that the compiler devirtualised passes. A method called on a type parameter usually remains dynamic.",
		Hint:    "call a concrete type, or test for the common type first",
	}, {
		Name: "max_cost", Argument: LimitArgument, onClosures: true, doubts: verdict, judge: judgeMaxCost,
		Summary: "the inline cost is at most N",
		Help: "Keeps room under the budget of 80, or holds a function to the 20 that a very large caller allows.\n" +
			"A function that can never be inlined has no cost, and fails.",
		Hint: "gcgate explain shows what spends the cost",
	}, {
		Name: "max_size", Argument: LimitArgument, onClosures: true, doubts: code, judge: judgeMaxSize,
		Summary: "the machine code is at most N bytes",
		Help:    "The function's closures are included. Sizes differ between targets and releases: pair it with when.",
		Hint:    "gcgate explain shows what was inlined into it",
	}, {
		Name: "max_frame", Argument: LimitArgument, onClosures: true, doubts: code, judge: judgeMaxFrame,
		Summary: "the stack frame is at most N bytes",
		Help:    "The largest frame among the function and its closures counts.",
		Hint:    "shrink local arrays, or move the code that needs them into a function that is not inlined",
	}, {
		Name: "max_bounds", Argument: LimitArgument, OnStatements: true, doubts: code, judge: judgeMaxBounds,
		Summary: "at most N bounds checks remain",
		Help:    "Counts what nobounds would report. s[a:b:c] can be three checks.",
		Hint:    "check the highest index first, so that the later checks are proven: _ = s[7]",
	}, {
		Name: "forbid_calls", Argument: GlobsArgument, OnStatements: true, doubts: code, judge: judgeForbidCalls,
		Summary: "no remaining call matches one of the globs",
		Help: "A callee is written with its import path or the last element of that: \"runtime.mapaccess*\", \"fmt.*\", \"sync.Mutex.Lock\".\n" +
			"A call that was inlined does not remain; the calls inside it do.\n" +
			"Bounds checks, write barriers and stack growth count only for a glob that singles them out, such as \"runtime.gcWriteBarrier*\".",
		Hint: "move the call out of the hot code",
	}, {
		Name: "forbid_diagnostics", Argument: RegexpsArgument, OnStatements: true, doubts: messages, judge: judgeForbidDiagnostics,
		Summary: "no compiler message in the function matches one of the regexps",
		Help: "Matches what -m=2 and check_bce print, without positions, flow lines and quoted function bodies.\n" +
			"The compiler's wording changes between releases, so prefer a named check where there is one.",
		Hint: "gcgate explain shows the compiler's decisions line by line",
	}}
}
