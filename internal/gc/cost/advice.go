package cost

import (
	"cmp"
	"fmt"
	"slices"
)

// Dearest returns the statements that have a cost of their own, the dearest first.
func (b *Breakdown) Dearest() []Statement {
	list := slices.DeleteFunc(slices.Clone(b.Statements), func(s Statement) bool { return s.Cost == 0 })
	slices.SortStableFunc(list, func(x, y Statement) int { return cmp.Compare(y.Cost, x.Cost) })
	return list
}

// Advice says how to bring a function whose cost is above limit down to it.
func (b *Breakdown) Advice(limit int) string {
	total := 0
	for _, s := range b.Statements {
		total += s.Cost
	}
	if move, ok := b.MoveToFit(limit); ok {
		return move.instruction() + fmt.Sprintf(": it then costs %d", move.Cost)
	}
	// A move that gets less than half the way is not worth its call.
	if len(b.Moves) > 0 {
		if move := slices.MinFunc(b.Moves, func(x, y Move) int { return cmp.Compare(x.Cost, y.Cost) }); move.Cost <= (total+limit)/2 {
			return move.instruction() + fmt.Sprintf(": it then costs %d, and %d more must go", move.Cost, move.Cost-limit)
		}
	}
	dearest := b.Dearest()[0]
	return fmt.Sprintf("it has no rare path whose move would make it fit: cut %d, or leave a step to the callers; line %d costs most, %d", total-limit, dearest.From, dearest.Cost)
}

func (m Move) instruction() string {
	lines := fmt.Sprintf("lines %d to %d", m.From, m.To)
	if m.From == m.To {
		lines = fmt.Sprint("line ", m.From)
	}
	return fmt.Sprintf("move %s (cost %d) into a //go:noinline function, and write `%s` there", lines, m.Moved, m.Call)
}
