package program

import (
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file recognises common causes of an escape. Only hints depend on it, and no verdict.

// Receiver returns the function to which the last step of a flow in f passes a value,
// and the parameter that leaks it. callee is nil if the flow ends otherwise, and
// param is "" if the callee's messages are not at hand.
func (f *Func) Receiver(flow []FlowStep) (callee *Func, param string) {
	last := flow[len(flow)-1]
	if !strings.HasSuffix(last.Text, output.RoleArgument) {
		return nil, ""
	}
	var passed string
	if len(flow) > 1 {
		passed = output.StepExpr(flow[len(flow)-2].Text)
	}
	for site := range f.Sites {
		if site.Kind != Call || site.Role != sym.Ordinary || !site.Stack[0].SameLine(last.Pos) {
			continue
		}
		args, isNamed := output.StepArguments(last.Text, sym.LastName(sym.TrimMethodValue(sym.StripTypeArgs(site.Callee))))
		if target := site.Target(); isNamed && target != nil && target.Func() != nil {
			return target.Func(), target.Func().leakingParam(args, passed)
		}
	}
	return nil, ""
}

// leakingParam returns the leaking parameter of f whose argument starts with passed, or else the first that leaks.
func (f *Func) leakingParam(args []string, passed string) (param string) {
	for _, leak := range f.Leaks() {
		i := slices.IndexFunc(f.Decl.Params, func(p source.Param) bool { return p.Name == leak.Param })
		isPassed := passed != "" && i >= 0 && i < len(args) && strings.HasPrefix(args[i], passed)
		if param == "" || isPassed {
			param = leak.Param
		}
	}
	return param
}

// IsOfLoopBody reports whether s allocates for the body of a range-over-func loop:
// its closure, or a variable that it captures.
func (s *Site) IsOfLoopBody() bool {
	if s.Value == nil {
		return false
	}
	for _, body := range s.Code.Bodies() {
		if body.SameLine(s.Value.Pos) {
			return true
		}
		for _, step := range s.Value.Flow {
			isAround := func(loop *source.Node) bool { return loop.IsLoop() && loop.Span.Contains(step.Pos) }
			if strings.HasSuffix(step.Text, output.RoleCaptured) && body.Target() != nil && slices.ContainsFunc(s.Code.Func().Decl.NodesAt(body.Pos), isAround) {
				return true
			}
		}
	}
	return false
}

// IsDeclaredAboveBranch reports whether the variable that s allocates escapes only in
// a branch below its declaration, so that every call pays for what few need:
//
//	v := compute()
//	if rare {
//		keep(&v)
//	}
func (s *Site) IsDeclaredAboveBranch() bool {
	d, _ := s.Code.Decl()
	if d == nil || s.Value == nil || len(s.Value.Flow) == 0 {
		return false
	}
	for _, use := range d.NodesAt(s.Value.Flow[0].Pos) {
		for n := use.Parent; n != nil && !n.Span.Contains(s.Value.Pos); n = n.Parent {
			if n.IsBranch() {
				return true
			}
		}
	}
	return false
}
