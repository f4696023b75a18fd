package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gcgate/gcgate/internal/decl"
)

// This file has what the analysis of failures needs to know about a function as a
// whole: where its error is, and who can change that or stop a panic.

func endsInError(signature *types.Signature) bool {
	results := signature.Results()
	return results.Len() > 0 && isError(results.At(results.Len()-1).Type())
}

func (f *Func) returnsError() bool { return endsInError(f.code.Signature) }

// errorAddress returns the variable through which a function that returns no error
// makes another one fail, or nil. There are three such kinds of function:
//
//	defer func() { err = wrap(err) }()        // a deferred literal
//	func annotate(err *error) { ... }         // for: defer annotate(&err)
//	for x := range seq { return errNotFound } // the body of a loop
func (f *Func) errorAddress() ssa.Value {
	if f.returnsError() {
		return nil
	}
	if f.isLoopBody() || f.isDeferred() {
		result := f.outer.errorResult()
		for _, free := range f.code.FreeVars {
			if v := f.variableAt(free); v != nil && v.alloc == result {
				return free
			}
		}
	}
	for _, param := range f.code.Params {
		onlyLoadsAndStores := func() bool {
			return !slices.ContainsFunc(referrers(param), func(use ssa.Instruction) bool {
				store, isStore := use.(*ssa.Store)
				_, isLoad := use.(*ssa.UnOp)
				_, isTest := use.(*ssa.BinOp)
				return !isLoad && !isTest && (!isStore || store.Val == param)
			})
		}
		if !f.isLoopBody() && isError(pointee(param.Type())) && onlyLoadsAndStores() {
			return param
		}
	}
	return nil
}

// errorResult returns the variable of the error that a return statement in f sets, if that is in memory.
func (f *Func) errorResult() *ssa.Alloc {
	for f.isLoopBody() {
		f = f.outer
	}
	if !f.returnsError() {
		return nil
	}
	for _, b := range f.blocks {
		ret, ok := lastInstr(b).(*ssa.Return)
		if !ok {
			continue
		}
		results := f.code.Signature.Results()
		alloc, ok := loadedFrom(ret.Results[results.Len()-1]).(*ssa.Alloc)
		// A result without a name has no position either.
		if ok && (alloc.Pos() == results.At(results.Len()-1).Pos() || alloc.Comment == "") {
			return alloc
		}
	}
	return nil
}

// leavesFunction reports whether a return of a loop's body is a return statement, and not a break or continue.
func (f *Func) leavesFunction(ret *ssa.Return) bool {
	for n := range ast.Preorder(f.code.Syntax()) {
		if statement, ok := n.(*ast.ReturnStmt); ok && statement.Pos() == ret.Pos() {
			return true
		}
	}
	return false
}

// defersKeepError reports whether an error that f returns is still one after the deferred calls.
func (a *failureAnalysis) defersKeepError() bool {
	f := a.f
	if f.isLoopBody() {
		return f.outer.errorPaths(!a.panicsFail).keptByDefers
	}
	result := f.errorResult()
	if result == nil {
		return a.errorAddress == nil || f.defers == nil
	}
	v := f.variableAt(result)
	if v == nil {
		return false
	}
	keeps := func(writer *Func, address ssa.Value) bool {
		return writer != nil && address != nil && writer.errorAddress() == address && writer.errorPaths(true).entry.has(address)
	}
	for _, deferred := range v.deferred {
		callee := f.world.staticCallee(&deferred.Call)
		i := slices.Index(deferred.Call.Args, ssa.Value(result))
		isPassedTwice := slices.Contains(deferred.Call.Args[i+1:], ssa.Value(result))
		if callee == nil || isPassedTwice || len(callee.code.Params) != len(deferred.Call.Args) || !keeps(callee, callee.code.Params[i]) {
			return false
		}
	}
	for _, store := range v.stores {
		writer := f.world.funcs[store.Parent()]
		for writer.isLoopBody() {
			writer = writer.outer
		}
		// Any other literal that assigns to it could be called by something that is deferred.
		if writer != f && f.defers != nil && !keeps(writer, store.Addr) {
			return false
		}
	}
	return true
}

// A recovery says whether a function stops panics.
type recovery uint8

const (
	notAsked recovery = iota
	never
	// perhaps is for a function that defers something unknown.
	perhaps
	surely
)

func (f *Func) recovers() recovery {
	if f.recovery != notAsked {
		return f.recovery
	}
	f.recovery = never
	for _, deferred := range f.defers {
		call := &deferred.Call
		if _, isBuiltin := call.Value.(*ssa.Builtin); isBuiltin || f.world.isStd(calleeObject(call)) {
			continue
		}
		if callee := f.world.staticCallee(call); callee == nil {
			f.recovery = max(f.recovery, perhaps)
		} else if callee.callsRecover() {
			f.recovery = surely
		}
	}
	// A defer statement in the body of a loop belongs to the function around it.
	for _, inner := range f.inner {
		if inner.isLoopBody() {
			f.recovery = max(f.recovery, inner.recovers())
		}
	}
	return f.recovery
}

func (f *Func) callsRecover() bool {
	for instr := range f.instrs {
		if call, ok := instr.(*ssa.Call); ok {
			if name, _ := builtinCall(call); name == "recover" {
				return true
			}
		}
	}
	return false
}

func (f *Func) instrs(yield func(ssa.Instruction) bool) {
	for _, b := range f.blocks {
		for _, instr := range b.Instrs {
			if !yield(instr) {
				return
			}
		}
	}
}

func (w *World) isStd(obj *types.Func) bool {
	if obj == nil {
		return false
	}
	d := w.decls.DeclAt(obj.Pos())
	return d != nil && d.Package.Std
}

// isSentinel reports whether a variable of a package always holds an error, as io.EOF does.
// It must start as one, and its package must leave it alone. Other packages are
// believed to do so if it is named as Go names such errors.
func (w *World) isSentinel(global *ssa.Global) bool {
	sentinel, known := w.sentinels[global.Pos()]
	if known {
		return sentinel
	}
	w.sentinels[global.Pos()] = false // Its value may be made by a function that reads it.
	value, initialiser := w.initialValue(global)
	if value == nil || !types.IsInterface(value.Type()) {
		return false
	}
	name, p := global.Name(), initialiser.Package()
	if token.IsExported(name) && !p.Std && !strings.Contains(name, "Err") && !strings.Contains(name, "EOF") {
		return false
	}
	a := &failureAnalysis{f: initialiser}
	sentinel = a.notNilIf(value).always && !isAssigned(p, name)
	w.sentinels[global.Pos()] = sentinel
	return sentinel
}

// initialValue returns the value with which a variable is declared, if any, and the function that computes it.
func (w *World) initialValue(global *ssa.Global) (ssa.Value, *Func) {
	d := w.decls.DeclAt(global.Pos())
	if d == nil {
		return nil, nil
	}
	initialiser, err := w.build(d)
	if err != nil {
		return nil, nil // Nothing is then known of the variable.
	}
	for instr := range initialiser.instrs {
		if store, ok := instr.(*ssa.Store); ok && store.Addr.Pos() == global.Pos() {
			return store.Val, initialiser
		}
	}
	return nil, nil
}

// isAssigned reports whether p may assign to its variable called name, or take its address.
// A local variable of that name counts too.
func isAssigned(p *decl.Package, name string) bool {
	isName := func(e ast.Expr) bool {
		ident, ok := ast.Unparen(e).(*ast.Ident)
		return ok && ident.Name == name
	}
	return anySyntax(p, name, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			return n.Tok != token.DEFINE && slices.ContainsFunc(n.Lhs, isName)
		case *ast.RangeStmt:
			return n.Tok == token.ASSIGN && (isName(n.Key) || isName(n.Value))
		case *ast.UnaryExpr:
			return n.Op == token.AND && isName(n.X)
		}
		return false
	})
}

// anySyntax reports whether wanted accepts a node of the declarations in p that mention a word.
// If p cannot be read, it may have any.
func anySyntax(p *decl.Package, word string, wanted func(ast.Node) bool) bool {
	return p.Err() != nil || slices.ContainsFunc(p.Mentioning(word), func(d *decl.Decl) bool { return hasSyntax(d, wanted) })
}

func hasSyntax(d *decl.Decl, wanted func(ast.Node) bool) bool {
	for n := range ast.Preorder(d.Syntax) {
		if wanted(n) {
			return true
		}
	}
	return false
}
