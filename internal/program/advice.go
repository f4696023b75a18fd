package program

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// Receiver returns the callee and the parameter at which a flow in f ends, or nil.
func (f *Func) Receiver(flow []FlowStep) (callee *Func, param string) {
	last := flow[len(flow)-1]
	if !strings.HasSuffix(last.Text, "(call parameter)") {
		return nil, ""
	}
	for site := range f.Sites {
		if site.Kind != Call || site.Role != sym.Ordinary || !site.Stack[0].SameLine(last.Pos) || site.Target() == nil || site.Target().Func() == nil {
			continue
		}
		callee = site.Target().Func()
		// The text is the call, with the callee as the compiler names it and a receiver as the first argument.
		_, args, found := strings.Cut(last.Text, methodName(site.Callee)+"(")
		if !found {
			continue
		}
		if !callee.Package.Has(output.Messages) {
			return callee, ""
		}
		var passed string
		if len(flow) > 1 {
			passed, _, _ = strings.Cut(flow[len(flow)-2].Text, " (")
		}
		for _, leak := range callee.Leaks() {
			list := strings.Split(args, ", ")
			i := slices.IndexFunc(callee.Decl.Params, func(p source.Param) bool { return p.Name == leak.Param })
			if param == "" || passed != "" && i >= 0 && i < len(list) && strings.HasPrefix(list[i], passed) {
				param = leak.Param
			}
		}
		return callee, param
	}
	return nil, ""
}

// IsOfLoopBody reports whether s allocates for the body of a range-over-func loop: its closure, or a variable that it shares.
func (s *Site) IsOfLoopBody() bool {
	return s.Value != nil && slices.ContainsFunc(s.Code.Bodies(), func(body *Site) bool {
		return body.SameLine(s.Value.Pos) || slices.ContainsFunc(s.Value.Flow, func(step FlowStep) bool {
			return strings.HasSuffix(step.Text, "(captured by a closure)") && body.Target() != nil && slices.ContainsFunc(s.Code.Func().Decl.NodesAt(body.Pos), func(loop *source.Node) bool {
				return loop.IsLoop() && loop.Span.Contains(step.Pos)
			})
		})
	})
}

// IsDeclaredAboveBranch reports whether the variable that s allocates gets away only in a branch below its declaration.
func (s *Site) IsDeclaredAboveBranch() bool {
	d, _ := s.Code.Decl()
	if d == nil || s.Value == nil || len(s.Value.Flow) == 0 {
		return false
	}
	return slices.ContainsFunc(d.NodesAt(s.Value.Flow[0].Pos), func(n *source.Node) bool {
		for n = n.Parent; n != nil && !n.Span.Contains(s.Value.Pos); n = n.Parent {
			switch n.Syntax.(type) {
			case *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				return true
			}
		}
		return false
	})
}
