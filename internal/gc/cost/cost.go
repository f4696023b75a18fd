// Package cost asks the compiler what each statement adds to the inline cost
// of its function.
//
// The compiler prints only totals. So the function is copied once for each
// statement, with a panic in front of that statement, which makes the compiler
// drop the rest of the block. What the copy then lacks is what those statements cost.
//
// The copies are func literals that are called where they stand. The compiler
// weighs such a literal when it weighs the function around it, so a copy has
// the function's type arguments, and sees a recursive call as the function does.
package cost

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Max is the highest cost that is broken down. Nothing dearer is ever inlined, even under PGO.
const Max = 2000

// A Func is a function of a package, as an earlier compile saw it.
type Func struct {
	// Name is "F" or "T.M", or empty for a func literal outside any function.
	Name string
	// File and Line are those of its func keyword, after any //line. Only the file's base name counts.
	File string
	Line int
	// TypeArgs is the shape of generic code, as sym.TypeArgs gives it.
	TypeArgs  string
	Cost      int
	Inlinable bool
}

// A Compile runs the compiler with -m=2 on the package, with some of its files
// replaced. It may stop the compiler once the verdicts are printed. For a
// generic function it must go on to a package that instantiates it.
type Compile func(replaced map[string][]byte) ([]output.Message, error)

// A Breakdown divides the cost of a function.
type Breakdown struct {
	// Statements are in source order, and their costs add up to the function's.
	Statements []Statement
	// Moves are the ways to put statements that only some calls reach into a function of their own.
	Moves []Move
}

// A Span is a run of lines, after any //line.
type Span struct {
	File     string
	From, To int
}

// A Statement has a part of the cost.
type Statement struct {
	Span
	// Cost leaves out the statements nested in it, and Total includes them.
	Cost, Total int
}

// Measure returns a breakdown for each of funcs, which are declared in files.
// One is nil if the function's cost is 0 or above Max, or if its copy does not
// cost what it did itself, as where PGO inlines one of its calls.
//
// It compiles once, unless several functions are wanted and one of them is
// inlinable and also generic or recursive.
func Measure(files map[string][]byte, funcs []Func, compile Compile) ([]*Breakdown, error) {
	pending, err := findTargets(files, funcs)
	if err != nil {
		return nil, err
	}
	results := make([]*Breakdown, len(funcs))
	for round := 0; len(pending) > 0; round++ {
		// A function that holds its copies is no longer inlinable, which changes
		// the cost of its callers. They are tried again once it is done.
		disturbed := false
		for _, t := range pending {
			inlinable := slices.ContainsFunc(t.wanted, func(i int) bool { return funcs[i].Inlinable })
			t.beside = round == 0 && inlinable && len(pending) > 1 && t.canStandBeside()
			disturbed = disturbed || inlinable && len(pending) > 1
		}
		verdicts, err := compile(rewrite(pending))
		if err != nil {
			return nil, fmt.Errorf("compiling copies to find the cost of each statement: %w", err)
		}
		costs := copyCosts(verdicts)
		if len(costs) == 0 {
			return nil, errors.New("the compiler gave no cost for the copies of any function")
		}
		tried := len(pending)
		pending = slices.DeleteFunc(pending, func(t *target) bool {
			t.wanted = slices.DeleteFunc(t.wanted, func(i int) bool {
				results[i] = t.read(costs[funcs[i].TypeArgs], funcs[i].Cost)
				return results[i] != nil
			})
			return len(t.wanted) == 0
		})
		if !disturbed || round > 0 && len(pending) == tried {
			break
		}
	}
	return results, nil
}

// copyCosts returns the cost of each copy, by type arguments and then by its number.
func copyCosts(verdicts []output.Message) map[string]map[int]int {
	costs := map[string]map[int]int{}
	for _, v := range verdicts {
		if filepath.Base(v.Pos.File) != copyFile || v.Kind != output.CanInline && v.Kind != output.CannotInline {
			continue
		}
		shape, number := sym.TypeArgs(v.Subject), int(v.Pos.Line)
		if costs[shape] == nil {
			costs[shape] = map[int]int{}
		}
		// The inliner weighs a literal again if it copies it into a caller.
		if _, seen := costs[shape][number]; !seen {
			costs[shape][number] = v.Detail.Cost
		}
	}
	return costs
}

// read works out the breakdown from the costs of the copies, if the whole copy costs want.
func (t *target) read(costs map[int]int, want int) *Breakdown {
	for number := t.whole; number <= t.lastCopy; number++ {
		if _, ok := costs[number]; !ok {
			return nil
		}
	}
	stop := costs[t.stop]
	if costs[t.whole] != want || stop <= want {
		return nil
	}
	label := costs[t.labelAndStop] - stop
	// rest is the cost of the statements of a block from the i-th on.
	rest := func(b *block, i int) int {
		// A stop costs more than the function, so a copy that costs no more has lost it as dead code.
		if i == len(b.stmts) || costs[b.stmts[i].copy] <= want {
			return 0
		}
		return want + stop + label*len(b.labelsFrom(i)) - costs[b.stmts[i].copy]
	}
	out := new(Breakdown)
	var divide func(at Span, total int, blocks []*block)
	divide = func(at Span, total int, blocks []*block) {
		own := total
		for _, b := range blocks {
			own -= rest(b, 0)
		}
		if total != 0 || own != 0 {
			out.Statements = append(out.Statements, Statement{at, own, total})
		}
		for _, b := range blocks {
			for i, s := range b.stmts {
				divide(t.span(unlabelled(s.Stmt).Pos(), s.End()), rest(b, i)-rest(b, i+1), s.blocks)
			}
		}
	}
	divide(t.span(t.node.Pos(), t.node.End()), want, []*block{t.top})
	// The function's own line has a cost only where the compiler adds code for a range over a func.
	if out.Statements[0].Cost == 0 {
		out.Statements = out.Statements[1:]
	}
	for _, r := range t.runs {
		moved := rest(r.block, r.from) - rest(r.block, r.to)
		if left := want - moved + costs[t.calls[r.call]]; left < want {
			span := t.span(r.block.stmts[r.from].Pos(), r.block.stmts[r.to-1].End())
			out.Moves = append(out.Moves, Move{span, moved, r.text, left})
		}
	}
	return out
}
