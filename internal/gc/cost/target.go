package cost

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

type file struct {
	name string
	src  []byte
	pos  *token.File
}

func (f *file) text(from, to token.Pos) string {
	return string(f.src[f.pos.Offset(from):f.pos.Offset(to)])
}

func (f *file) span(from, to token.Pos) Span {
	start := f.pos.Position(from)
	return Span{start.Filename, start.Line, max(start.Line, f.pos.Position(to-1).Line)}
}

// A target is a function to copy.
type target struct {
	*file
	// node is decl, or a func literal where decl is nil.
	node ast.Node
	decl *ast.FuncDecl
	sig  *ast.FuncType
	body *ast.BlockStmt
	top  *block
	runs []run
	// wanted indexes the Funcs, one for each shape, that have no breakdown yet. dearest is their highest cost.
	wanted  []int
	dearest int

	// beside puts the copies in a new function, and leaves this one as it is.
	beside bool
	// The numbers of the copies: the unchanged one, two that hold no statement of the function, and the last.
	whole, stop, labelAndStop, lastCopy int
	calls                               map[call]int
}

// A block is a list of statements. An "else if" is a block of one.
type block struct {
	stmts  []*stmt
	elseIf bool
}

type stmt struct {
	ast.Stmt
	blocks []*block
	// copy is the number of the copy that stops before it.
	copy int
}

func findTargets(files map[string][]byte, funcs []Func) ([]*target, error) {
	var targets []*target
	found := make([]bool, len(funcs))
	for i, fn := range funcs {
		found[i] = fn.Cost == 0 || fn.Cost > Max
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fset := token.NewFileSet()
		tree, err := parser.ParseFile(fset, name, files[name], 0)
		if err != nil {
			return nil, err
		}
		f := &file{name, files[name], fset.File(tree.FileStart)}
		ast.Inspect(tree, func(n ast.Node) bool {
			t, funcName := &target{file: f, node: n}, ""
			switch n := n.(type) {
			case *ast.FuncDecl:
				t.decl, t.sig, t.body, funcName = n, n.Type, n.Body, n.Name.Name
			case *ast.FuncLit:
				t.sig, t.body = n.Type, n.Body
			default:
				return true
			}
			at := f.pos.Position(n.Pos())
			for i, fn := range funcs {
				if !found[i] && sym.LastName(fn.Name) == funcName && fn.Line == at.Line && filepath.Base(fn.File) == filepath.Base(at.Filename) {
					found[i] = true
					if t.body != nil {
						t.wanted = append(t.wanted, i)
						t.dearest = max(t.dearest, fn.Cost)
					}
				}
			}
			if len(t.wanted) > 0 {
				t.top = newBlock(t.body.List)
				t.findRuns(t.top, false)
				targets = append(targets, t)
			}
			return false
		})
	}
	if i := slices.Index(found, false); i >= 0 {
		return nil, fmt.Errorf("%s:%d does not declare %s: has the file changed?", funcs[i].File, funcs[i].Line, funcs[i].Name)
	}
	return targets, nil
}

// receiverType returns the names in the type of a receiver, such as T and K, V in *T[K, V].
func receiverType(d *ast.FuncDecl) (name *ast.Ident, params []*ast.Ident) {
	if d == nil || d.Recv.NumFields() == 0 {
		return nil, nil
	}
	var names []*ast.Ident
	for n := range ast.Preorder(d.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok {
			names = append(names, id)
		}
	}
	return names[0], names[1:]
}

// canStandBeside reports whether a new function beside t would be compiled
// wherever t is. Nothing would instantiate one that has its own type parameters.
func (t *target) canStandBeside() bool { return t.decl != nil && t.ownTypeParam() == "" }

// ownTypeParam returns the first type parameter after the function's name that is not "_", or "".
func (t *target) ownTypeParam() string {
	if t.sig.TypeParams == nil {
		return ""
	}
	for _, field := range t.sig.TypeParams.List {
		for _, name := range field.Names {
			if name.Name != "_" {
				return name.Name
			}
		}
	}
	return ""
}

func newBlock(list []ast.Stmt) *block {
	b := new(block)
	for _, s := range list {
		if _, empty := s.(*ast.EmptyStmt); !empty {
			b.stmts = append(b.stmts, &stmt{Stmt: s, blocks: blocksOf(s)})
		}
	}
	return b
}

func blocksOf(s ast.Stmt) (blocks []*block) {
	var clauses []ast.Stmt
	switch s := s.(type) {
	case *ast.LabeledStmt:
		return blocksOf(s.Stmt)
	case *ast.BlockStmt:
		return []*block{newBlock(s.List)}
	case *ast.ForStmt:
		return blocksOf(s.Body)
	case *ast.RangeStmt:
		return blocksOf(s.Body)
	case *ast.IfStmt:
		if next, ok := s.Else.(*ast.IfStmt); ok {
			return append(blocksOf(s.Body), &block{stmts: []*stmt{{Stmt: next, blocks: blocksOf(next)}}, elseIf: true})
		}
		return append(blocksOf(s.Body), blocksOf(s.Else)...)
	case *ast.SwitchStmt:
		clauses = s.Body.List
	case *ast.TypeSwitchStmt:
		clauses = s.Body.List
	case *ast.SelectStmt:
		clauses = s.Body.List
	}
	for _, clause := range clauses {
		switch clause := clause.(type) {
		case *ast.CaseClause:
			blocks = append(blocks, newBlock(clause.Body))
		case *ast.CommClause:
			blocks = append(blocks, newBlock(clause.Body))
		}
	}
	return blocks
}

// labelsFrom returns the labels of the statements of b from the i-th on.
func (b *block) labelsFrom(i int) (labels []*ast.LabeledStmt) {
	for _, s := range b.stmts[i:] {
		for l, ok := s.Stmt.(*ast.LabeledStmt); ok; l, ok = l.Stmt.(*ast.LabeledStmt) {
			labels = append(labels, l)
		}
	}
	return labels
}

// inspect visits the nodes under root, but none inside a func literal.
func inspect(root ast.Node, visit func(ast.Node)) {
	ast.Inspect(root, func(n ast.Node) bool {
		_, literal := n.(*ast.FuncLit)
		if n != nil && !literal {
			visit(n)
		}
		return !literal
	})
}
