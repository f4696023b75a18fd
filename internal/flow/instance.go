package flow

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Mode says which calls of a function are in question.
type Mode uint8

// The modes.
const (
	// Every is every call.
	Every Mode = 0
	// Warm is a call that finds its pools filled, and what is made lazily made.
	Warm Mode = 1
	// Unfailing is a call that returns no error.
	Unfailing Mode = 2
	// Successful is both.
	Successful = Warm | Unfailing

	// recovered says that a caller may stop a panic, so that a panic is no failure.
	recovered Mode = 4
	// alone keeps the analysis of buffers out of callees.
	alone Mode = 8
)

// An Instance is a function with what is fixed for one or more of its calls.
type Instance struct {
	Func  *Func
	given given
	id    int
	// nesting is the length of the longest chain of closures that leads to it. Recursion could add to that for ever.
	nesting int

	// The rest is worked out on first use.
	paths    *paths
	calls    map[ssa.Instruction]*Call
	returned map[int][]Value
	bounds   map[resultAndParam]resultBounds
	guards   map[ssa.Value]*guard
	lazy     map[*ssa.BasicBlock]lazyInit
	buffers  *buffers
	contexts map[string]*Context
	root     *Context
}

// given is what tells the instances of a function apart.
type given struct {
	mode Mode
	// succeeds says that the callers pass this call's error up to the function being judged.
	succeeds bool
	// args has what is known of each parameter, the receiver first. It may be short.
	args []argument
	// typeArgs are spelt as in symbols.
	typeArgs []string
	// maker made the closure, and has its free variables.
	maker *Instance
}

// An argument is what a caller knows of a value that it passes.
type argument struct {
	constant constant.Value
	// values are the functions that it may be, the types that it may hold, or just nil.
	values []Value
	size   *size
}

func (g given) key() string {
	var key strings.Builder
	fmt.Fprintf(&key, "%d %t %q", g.mode, g.succeeds, g.typeArgs)
	if g.maker != nil {
		fmt.Fprintf(&key, " %d", g.maker.id)
	}
	for i, arg := range g.args {
		if arg.constant != nil {
			fmt.Fprintf(&key, ";%d=%s", i, arg.constant.ExactString())
		}
		if arg.size != nil {
			fmt.Fprintf(&key, ";%d%v", i, *arg.size)
		}
		for _, v := range arg.values {
			fmt.Fprintf(&key, ";%d%s", i, v.key())
		}
	}
	return key.String()
}

func (f *Func) instance(g given) *Instance {
	switch f.recovers() {
	case surely:
		// A panic may end in success, so no error is sure to be passed on.
		g.mode = g.mode&^Unfailing | recovered
	case perhaps:
		g.mode |= recovered
	case never, notAsked:
	}
	if g.mode&Successful == 0 {
		g.mode = Every
	}
	switch {
	case f.isLoopBody() || f.isDeferred() && f.errorAddress() != nil:
		// Its error is that of the function around it.
		g.succeeds = g.maker != nil && g.maker.given.succeeds && g.maker.errorPaths().keptByDefers
	case !f.returnsError() && f.errorAddress() == nil:
		g.succeeds = true
	}
	g.succeeds = g.succeeds && g.mode&Unfailing != 0
	key := g.key()
	if f.instances[key] != nil {
		return f.instances[key]
	}
	in := &Instance{Func: f, given: g, id: f.world.nextID(), calls: map[ssa.Instruction]*Call{}}
	for _, maker := range g.makers() {
		in.nesting = max(in.nesting, maker.nesting+1)
	}
	if f.instances == nil {
		f.instances = map[string]*Instance{}
	}
	f.instances[key] = in
	return in
}

// makers returns the instances that made the function itself and the closures that it is given.
func (g given) makers() (makers []*Instance) {
	if g.maker != nil {
		makers = append(makers, g.maker)
	}
	for _, arg := range g.args {
		for _, v := range arg.values {
			if v.maker != nil {
				makers = append(makers, v.maker)
			}
		}
	}
	return makers
}

func (in *Instance) errorPaths() *failures { return in.Func.errorPaths(in.given.mode&recovered != 0) }

// isGiven reports whether a value that wanted accepts was passed to in, or to the function that made it.
func (in *Instance) isGiven(wanted func(Value) bool) bool {
	for ; in != nil; in = in.given.maker {
		if slices.ContainsFunc(in.given.args, func(arg argument) bool { return slices.ContainsFunc(arg.values, wanted) }) {
			return true
		}
	}
	return false
}

// suppliedArgs returns arguments that mark the func parameters as judged at the callers.
func (f *Func) suppliedArgs() []argument {
	args := make([]argument, len(f.code.Params))
	for i, param := range f.code.Params {
		if is[*types.Signature](param.Type()) {
			args[i].values = []Value{supplied(param.Name())}
		}
	}
	return args
}

// running returns the instance of a function that in is, or is a closure of, or nil.
func (in *Instance) running(code *ssa.Function) *Instance {
	for in != nil && in.Func.code != code {
		in = in.given.maker
	}
	return in
}

// argumentFor returns what is known of one of in's parameters.
func (in *Instance) argumentFor(param *ssa.Parameter) argument {
	if i := slices.Index(in.Func.code.Params, param); 0 <= i && i < len(in.given.args) {
		return in.given.args[i]
	}
	return argument{}
}

// uses says what a function does with a parameter. A caller passes on only what the
// callee could use, since each difference makes another instance.
type uses struct {
	compared, passed bool
	// inspected marks an interface whose method is called or whose type is tested.
	inspected bool
}

func (f *Func) usesOf(param int) uses {
	if f.paramUses == nil {
		f.paramUses = make([]uses, len(f.code.Params))
		for i, p := range f.code.Params {
			f.addUses(&f.paramUses[i], p, map[ssa.Value]bool{})
		}
	}
	return f.paramUses[param]
}

func (f *Func) addUses(u *uses, v ssa.Value, seen map[ssa.Value]bool) {
	if seen[v] {
		return
	}
	seen[v] = true
	for _, use := range referrers(v) {
		switch use := use.(type) {
		case *ssa.If:
			u.compared = true
		case *ssa.UnOp:
			u.compared = u.compared || use.Op == token.NOT
		case *ssa.BinOp:
			u.compared = u.compared || isComparison(use.Op)
		case *ssa.TypeAssert:
			u.inspected = true
		case ssa.CallInstruction:
			if use.Common().Value == v {
				u.inspected = true
			} else if _, isBuiltin := use.Common().Value.(*ssa.Builtin); !isBuiltin {
				u.passed = true
			}
		case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface:
			f.addUses(u, use.(ssa.Value), seen)
		case *ssa.Store:
			if variable := f.world.funcs[use.Parent()].variableAt(use.Addr); variable != nil {
				for _, load := range variable.loads {
					f.addUses(u, load, seen)
				}
			}
		}
	}
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

// enter returns the instance that a call runs if it goes to callee, or nil if that has no source.
func (c *Call) enter(callee Value) *Instance {
	key := callee.key()
	if instance, known := c.entered[key]; known {
		return instance
	}
	f := callee.Func()
	if f == nil {
		return nil
	}
	in := c.in
	g := given{mode: in.given.mode, succeeds: c.isPassedOn(), typeArgs: callee.typeArgs, maker: callee.maker}
	args := c.argumentsFor(callee)
	if len(args) == len(f.code.Params) {
		g.args = make([]argument, len(args))
		for i, arg := range args {
			if arg != nil {
				g.args[i] = c.argument(arg, f.code.Params[i].Type(), f.usesOf(i))
			}
		}
		c.addSizes(g.args, args)
	}
	if c.entered == nil {
		c.entered = map[string]*Instance{}
	}
	c.entered[key] = f.instance(g)
	return c.entered[key]
}

// argument returns what a callee is told of one argument.
func (c *Call) argument(arg ssa.Value, typ types.Type, u uses) argument {
	in := c.in
	switch {
	case is[*types.Signature](typ):
		return argument{values: in.valuesOf(arg)}
	case in.given.succeeds && slices.Contains(in.errorPaths().nilArgs[c.instr], arg), in.isNil(arg):
		if u.compared || u.passed && types.IsInterface(typ) {
			return argument{values: nilValue}
		}
	case types.IsInterface(typ) && !isTypeParam(typ):
		// Errors and values of type any are passed around too much to follow them all.
		_, isNamed := types.Unalias(typ).(*types.Named)
		if u.inspected || u.passed && isNamed && !isError(typ) {
			if values := in.valuesOf(arg); !slices.ContainsFunc(values, isUnknown) {
				return argument{values: values}
			}
		}
	default:
		// So are strings, which are followed only to where they are compared.
		if value := in.constantOf(arg); value != nil && (u.compared || u.passed && value.Kind() != constant.String) {
			return argument{constant: value}
		}
	}
	return argument{}
}

// isPassedOn reports whether the failure of c makes the function being judged fail.
func (c *Call) isPassedOn() bool {
	in := c.in
	if !in.given.succeeds {
		return false
	}
	if deferred, ok := c.instr.(*ssa.Defer); ok {
		// This is "defer annotate(&err)".
		result := in.Func.errorResult()
		return result != nil && in.errorPaths().keptByDefers && slices.Contains(deferred.Call.Args, ssa.Value(result))
	}
	return endsInError(c.instr.Common().Signature()) && in.errorPaths().passedOn[c.instr]
}
