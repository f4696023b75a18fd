package main

// This file checks that the programs of TestGarbageOracle use the whole language.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

// garbageWantedSyntax has every kind of node in go/ast that can stand in a valid
// function, and then the variants that syntaxVariants tells apart.
const garbageWantedSyntax = `
	AssignStmt BlockStmt BranchStmt CaseClause CommClause DeclStmt DeferStmt EmptyStmt ExprStmt ForStmt GoStmt
	IfStmt IncDecStmt LabeledStmt RangeStmt ReturnStmt SelectStmt SendStmt SwitchStmt TypeSwitchStmt
	BasicLit BinaryExpr CallExpr CompositeLit Ellipsis FuncLit Ident IndexExpr IndexListExpr KeyValueExpr
	ParenExpr SelectorExpr SliceExpr StarExpr TypeAssertExpr UnaryExpr
	ArrayType ChanType FuncType InterfaceType MapType StructType GenDecl TypeSpec ValueSpec

	break break-label continue continue-label goto-label fallthrough const type var
	= := += -= *= /= |= ^= <<= ++ -- && || unary& unary<- unary! unary- unary+ unary^
	assign-many assign-tuple return-bare for-ever for-while for-clauses range-0 range-1 range-2 range-assign
	if-init else switch-init switch-true slice-2 slice-3 keyed unkeyed call-spread defer-arguments defer-literal
	append() cap() clear() close() copy() delete() len() make() max() min() new() panic() recover()
	new-value generic-method promoted-key`

func TestGarbageOracleCoversSyntax(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, p := range generateGarbagePrograms(t, 1, 1500, true) {
		file, err := parser.ParseFile(token.NewFileSet(), "", p.source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			seen[strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.")] = true
			for variant, is := range syntaxVariants(node) {
				seen[variant] = seen[variant] || is
			}
		}
	}
	for form := range strings.FieldsSeq(garbageWantedSyntax) {
		if !seen[form] {
			t.Errorf("no program has %s", form)
		}
	}
}

// syntaxVariants says which variants of its kind a node is.
func syntaxVariants(node ast.Node) map[string]bool {
	switch n := node.(type) {
	case *ast.BranchStmt:
		return map[string]bool{n.Tok.String(): n.Label == nil, n.Tok.String() + "-label": n.Label != nil}
	case *ast.GenDecl:
		return map[string]bool{n.Tok.String(): true}
	case *ast.IncDecStmt:
		return map[string]bool{n.Tok.String(): true}
	case *ast.BinaryExpr:
		return map[string]bool{n.Op.String(): true}
	case *ast.UnaryExpr:
		return map[string]bool{"unary" + n.Op.String(): true}
	case *ast.AssignStmt:
		return map[string]bool{n.Tok.String(): true, "assign-many": len(n.Rhs) > 1, "assign-tuple": len(n.Lhs) > len(n.Rhs)}
	case *ast.ReturnStmt:
		return map[string]bool{"return-bare": n.Results == nil}
	case *ast.ForStmt:
		return map[string]bool{"for-ever": n.Cond == nil, "for-while": n.Cond != nil && n.Post == nil, "for-clauses": n.Post != nil}
	case *ast.RangeStmt:
		return map[string]bool{"range-0": n.Key == nil, "range-1": n.Key != nil && n.Value == nil, "range-2": n.Value != nil, "range-assign": n.Tok == token.ASSIGN}
	case *ast.IfStmt:
		return map[string]bool{"if-init": n.Init != nil, "else": n.Else != nil}
	case *ast.SwitchStmt:
		return map[string]bool{"switch-init": n.Init != nil, "switch-true": n.Tag == nil}
	case *ast.SliceExpr:
		return map[string]bool{"slice-2": !n.Slice3, "slice-3": n.Slice3}
	case *ast.DeferStmt:
		_, literal := n.Call.Fun.(*ast.FuncLit)
		return map[string]bool{"defer-literal": literal, "defer-arguments": len(n.Call.Args) > 0}
	case *ast.FuncDecl:
		return map[string]bool{"generic-method": n.Recv != nil && n.Type.TypeParams != nil}
	case *ast.CompositeLit:
		if len(n.Elts) > 0 {
			// The field e belongs to a struct that is embedded in the one called outer.
			pair, keyed := n.Elts[0].(*ast.KeyValueExpr)
			promoted := keyed && identName(pair.Key) == "e" && strings.HasPrefix(identName(n.Type), "outer")
			return map[string]bool{"keyed": keyed, "unkeyed": !keyed, "promoted-key": promoted}
		}
	case *ast.CallExpr:
		newValue := identName(n.Fun) == "new" && identName(n.Args[0]) == "s"
		return map[string]bool{identName(n.Fun) + "()": true, "call-spread": n.Ellipsis.IsValid(), "new-value": newValue}
	}
	return nil
}

func identName(e ast.Expr) string {
	if id, ok := e.(*ast.Ident); ok {
		return id.Name
	}
	return ""
}
