package annotate

import (
	"cmp"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// paramCallCost replaces program.CallCost for a call of a parameter.
const paramCallCost = 17

// A Share is a part of a function's inline cost. The compiler prints only the
// total, so shares are worked out by its rules from the calls in the machine code.
type Share struct {
	// Cost is nil where it is not known.
	Cost *int `json:"cost"`
	// Line is 0 for the share that is no call's.
	Line int    `json:"line,omitempty"`
	What string `json:"what"`
}

// spending divides the cost of s among its calls, dearest first, and the rest.
// The calls in a closure, and those inside an inlined callee, are not its own.
func (s Subject) spending(lines []Line) (shares []Share) {
	for _, call := range s.Func.Main.Inlines() {
		if call.Parent >= 0 || s.isFree(call.Callee) {
			continue
		}
		share := Share{Line: call.Call().Line, What: "inlining " + s.Short(call.Callee)}
		if callee := s.callee(call.Callee); callee.Inlinable {
			share.Cost = new(callee.Cost)
		}
		shares = append(shares, share)
	}
	paramCalls := map[int][]string{}
	for _, c := range s.Func.Main.Sites() {
		if !c.IsCall() || len(c.Stack) > 1 || !sym.IsWritten(c.Callee) || s.isFree(c.Callee) {
			continue
		}
		share := Share{new(program.CallCost), c.Line, "the call to " + s.Short(c.Callee)}
		if c.Callee == "" {
			if _, scanned := paramCalls[c.Line]; !scanned {
				paramCalls[c.Line] = calledParams(s.Decl, lines, c.Line)
			}
			share.What = "a call through an interface or func value"
			if params := paramCalls[c.Line]; len(params) > 0 {
				share.Cost, share.What, paramCalls[c.Line] = new(paramCallCost), "the call to the parameter "+params[0], params[1:]
			}
		}
		shares = append(shares, share)
	}
	if len(shares) == 0 {
		return nil
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Or(b.known()-a.known(), a.Line-b.Line) })
	left, rest := s.Func.Verdict().Cost, Share{What: "everything else"}
	for _, share := range shares {
		if left -= share.known(); share.Cost == nil {
			rest.What = "everything else, with the costs that are not known"
		}
	}
	// Where the calls add up to more than the total, the compiler has made an exception.
	if left >= 0 {
		rest.Cost = &left
	}
	return append(shares, rest)
}

func (s Share) known() int {
	if s.Cost == nil {
		return 0
	}
	return *s.Cost
}

// calledParams returns the parameters of d that are called on a line.
func calledParams(d *source.Func, lines []Line, number int) (names []string) {
	i := slices.IndexFunc(lines, func(l Line) bool { return l.Number == number })
	if i < 0 {
		return nil
	}
	var scan scanner.Scanner
	scan.Init(token.NewFileSet().AddFile("", -1, len(lines[i].Text)), []byte(lines[i].Text), nil, 0)
	for name, previous := "", token.ILLEGAL; previous != token.EOF; {
		_, tok, text := scan.Scan()
		if tok == token.LPAREN && slices.ContainsFunc(d.Params, func(p source.Param) bool { return p.Name == name }) {
			names = append(names, name)
		}
		if name = ""; tok == token.IDENT && previous != token.PERIOD {
			name = text
		}
		previous = tok
	}
	return names
}

// isFree reports whether the inliner counts a call as a plain operation: it does
// so for the byte-order functions, on targets that merge loads.
func (s Subject) isFree(symbol string) bool {
	pkg, name := sym.Split(symbol)
	byteOrder := pkg == "internal/byteorder" || pkg == "encoding/binary" && strings.Contains(name, "Endian.") && strings.Contains(name, "Uint")
	return byteOrder && slices.Contains([]string{"386", "amd64", "arm64", "loong64", "ppc64", "ppc64le", "s390x"}, s.Func.Package.Toolchain().GOARCH)
}
