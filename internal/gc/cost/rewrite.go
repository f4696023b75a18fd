package cost

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// copyFile is the file in the position of each copy. The line is the copy's number.
const copyFile = "gcgate-copy"

// leastCallCost is less than any release has charged for a call that it does not inline.
const leastCallCost = 40

type edit struct {
	from, to token.Pos
	text     string
}

// edited returns the text between two positions with edits, which must not overlap.
func (f *file) edited(from, to token.Pos, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	for _, e := range edits {
		out.WriteString(f.text(from, e.from))
		out.WriteString(e.text)
		from = e.to
	}
	return out.String() + f.text(from, to)
}

// rewrite returns the files of targets with the copies in them, and numbers the copies.
func rewrite(targets []*target) map[string][]byte {
	edits, number := map[*file][]edit{}, 0
	for _, t := range targets {
		w := &writer{target: t, number: number}
		holder, end := w.holder(), token.Pos(t.pos.Base()+t.pos.Size())
		if t.beside {
			edits[t.file] = append(edits[t.file], edit{end, end, "\n" + holder + "\n"})
		} else {
			edits[t.file] = append(edits[t.file], edit{t.node.Pos(), t.node.End(), holder})
		}
		edits[t.file] = append(edits[t.file], edit{end, end, w.helpers.String()})
		number = w.number
	}
	files := map[string][]byte{}
	for f, list := range edits {
		files[f.name] = []byte(f.edited(token.Pos(f.pos.Base()), token.Pos(f.pos.Base()+f.pos.Size()), list))
	}
	return files
}

// A writer writes the copies of one function.
type writer struct {
	*target
	// number is that of the last copy written.
	number int
	// copies are statements, and helpers are declarations for the end of the file.
	copies, helpers strings.Builder
	// signature and args are those of each copy, and stopText ends a block in one.
	signature, args, stopText string
	// typeParam is one of the function's type parameters, if it has any.
	typeParam string
}

// holder returns a function with the target's signature, whose body calls the copies.
func (w *writer) holder() string {
	w.whole = w.number + 1
	header := w.header()
	fmt.Fprintf(&w.helpers, "\n//go:noinline\nfunc gcgateCall%d() {}\n", w.whole)
	w.stopText = "{" + strings.Repeat(fmt.Sprintf("gcgateCall%d();", w.whole), w.dearest/leastCallCost+1) + "panic(0)};"

	w.addCopy(nil)
	w.stop = w.add("()", "{"+w.stopText+"}", "")
	w.labelAndStop = w.add("()", "{L:;"+w.stopText+"goto L}", "")
	w.addStops(w.top)
	w.calls = map[call]int{}
	for _, r := range w.runs {
		if w.calls[r.call] == 0 {
			w.calls[r.call] = w.addCall(r.call)
		}
	}
	w.lastCopy = w.number
	return header + "{\n" + w.copies.String() + "for {}\n}"
}

// header returns the holder's declaration up to its body. Its parameters get
// new names, since the old ones may hide the types in the copies' signatures.
func (w *writer) header() string {
	var inner, args []string
	rename := func(fields *ast.FieldList, edits []edit) string {
		var outer []string
		for _, field := range fields.List {
			typ := w.edited(field.Type.Pos(), field.Type.End(), edits)
			for i := range max(1, len(field.Names)) {
				name, arg := "_", fmt.Sprint("gcgateArg", len(args))
				if field.Names != nil {
					name = field.Names[i].Name
				}
				outer, inner = append(outer, arg+" "+typ), append(inner, name+" "+typ)
				if _, variadic := field.Type.(*ast.Ellipsis); variadic {
					arg += "..."
				}
				args = append(args, arg)
			}
		}
		return "(" + strings.Join(outer, ",") + ")"
	}
	header := "func"
	w.typeParam = w.ownTypeParam()
	if name, typeParams := receiverType(w.decl); name != nil {
		var named []edit
		for i, p := range typeParams {
			w.typeParam = p.Name
			if p.Name == "_" {
				w.typeParam = fmt.Sprint("gcgateType", i)
				named = append(named, edit{p.Pos(), p.End(), w.typeParam})
			}
		}
		header += rename(w.decl.Recv, named)
	}
	if w.beside {
		header += fmt.Sprint(" gcgateCopies", w.whole)
	} else if w.decl != nil {
		header += " " + w.text(w.decl.Name.Pos(), w.sig.Params.Opening)
	}
	header += rename(w.sig.Params, nil)
	w.signature, w.args = "("+strings.Join(inner, ",")+")", strings.Join(args, ",")
	if w.sig.Results.NumFields() == 0 {
		return header
	}
	var results []string
	for _, field := range w.sig.Results.List {
		results = append(results, slices.Repeat([]string{w.text(field.Type.Pos(), field.Type.End())}, max(1, len(field.Names)))...)
	}
	w.signature += " " + w.text(w.sig.Results.Pos(), w.sig.Results.End())
	return header + "(" + strings.Join(results, ",") + ")"
}

// add writes a call of a func literal, and returns the number in the literal's position.
func (w *writer) add(signature, body, args string) int {
	w.number++
	fmt.Fprintf(&w.copies, "/*line %s:%d:1*/func/*line %[1]s-body:1:1*/%[3]s%s(%s)\n", copyFile, w.number, signature, body, args)
	return w.number
}

func (w *writer) addCopy(edits []edit) int {
	return w.add(w.signature, w.edited(w.body.Pos(), w.body.End(), edits), w.args)
}

func (w *writer) addStops(b *block) {
	for i, s := range b.stmts {
		s.copy = w.addCopy(w.stopBefore(b, i))
		for _, nested := range s.blocks {
			w.addStops(nested)
		}
	}
}

// stopBefore returns the edits that make the statements of b from the i-th on dead code.
// They stay in the text, so that every variable and import is still used.
func (w *writer) stopBefore(b *block, i int) []edit {
	s := b.stmts[i]
	if b.elseIf {
		return []edit{{s.Pos(), s.Pos(), "{" + w.stopText}, {s.End(), s.End(), "}"}}
	}
	// The compiler keeps everything up to a block's last label, so labels move in front of the stop.
	var edits []edit
	stop := w.stopText
	for _, l := range b.labelsFrom(i) {
		stop = l.Label.Name + ":;" + stop + "goto " + l.Label.Name + ";"
		edits = append(edits, edit{l.Pos(), l.Colon + 1, ""})
		inspect(l.Stmt, func(n ast.Node) {
			if jump, ok := n.(*ast.BranchStmt); ok && jump.Label != nil && jump.Label.Name == l.Label.Name {
				edits = append(edits, edit{jump.Pos(), jump.Label.Pos(), "goto "})
			}
		})
	}
	return append([]edit{{s.Pos(), s.Pos(), stop}}, edits...)
}

// addCall writes a literal that holds only a call like c. The types in a call do not change its cost.
func (w *writer) addCall(c call) int {
	callee := fmt.Sprint("gcgateMoved", w.number)
	declared := callee
	if w.typeParam != "" {
		declared, callee = callee+"[_ interface{}]", callee+"["+w.typeParam+"]"
	}
	list := func(item string, n int) string { return strings.Join(slices.Repeat([]string{item}, n), ",") }
	results := "(" + list("struct{}", c.results) + ")"
	fmt.Fprintf(&w.helpers, "\n//go:noinline\nfunc %s(%s) %s { for {} }\n", declared, list("struct{}", c.args), results)
	text := c.format(list("v", c.results), callee+"("+list("v", c.args)+")")
	if !c.returns {
		results = ""
	}
	return w.add("(v struct{})"+results, "{"+text+"}", "struct{}{}")
}
