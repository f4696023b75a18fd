package facts

// A StepKind is the effect of an instruction on control flow.
type StepKind int

// The kinds of step.
const (
	// StepNext goes on to the next step, as a call does.
	StepNext StepKind = iota
	// StepBranch goes to Target or on to the next step.
	StepBranch
	// StepJump goes to Target.
	StepJump
	// StepExit may leave the function, or go where gcgate cannot follow.
	StepExit
	// StepPanic is a call of panic.
	StepPanic
	// StepStop ends the path in a failed check or in stack growth.
	StepStop
)

// A Step is a call, branch or return, in the order of the machine code.
type Step struct {
	Kind   StepKind
	Target int
	// Endless marks a step in a loop that may go on for ever.
	Endless bool
	// Foreign marks one that is endless only for want of its source, in another package's generic function.
	Foreign bool
}

// Successors appends the steps that can follow steps[i].
func Successors(dst []int, steps []Step, i int) []int {
	kind := steps[i].Kind
	if (kind == StepNext || kind == StepBranch) && i+1 < len(steps) {
		dst = append(dst, i+1)
	}
	if (kind == StepBranch || kind == StepJump) && steps[i].Target < len(steps) {
		dst = append(dst, steps[i].Target)
	}
	return dst
}
