package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A splice replaces the bytes from start up to end.
type splice struct {
	start, end int
	text       string
}

// A goFile is a source file that an edit looks at.
type goFile struct {
	text string
	fset *token.FileSet
	tree *ast.File
	// fixed has the lines that say what a directive covers: its own, and the first line of code below it.
	fixed map[int]bool
}

func (f *goFile) offset(at token.Pos) int { return f.fset.PositionFor(at, false).Offset }
func (f *goFile) line(at token.Pos) int   { return f.fset.PositionFor(at, false).Line }

func (m module) editGoFiles(edit func(*goFile) []splice) {
	directive := regexp.MustCompile(`gc(gate|assert):`)
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if path.Ext(name) != ".go" {
			continue
		}
		f := &goFile{text: m[name], fset: token.NewFileSet(), fixed: map[int]bool{}}
		// A file that does not parse fails the build of the unedited case.
		f.tree, _ = parser.ParseFile(f.fset, name, f.text, parser.ParseComments|parser.SkipObjectResolution)
		below := false
		for i, line := range strings.Split(f.text, "\n") {
			f.fixed[i+1] = below || directive.MatchString(line)
			below = f.fixed[i+1] && strings.HasPrefix(strings.TrimSpace(line), "//")
		}
		splices := edit(f)
		slices.SortFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
		var out strings.Builder
		done := 0
		for _, s := range splices {
			out.WriteString(f.text[done:s.start] + s.text)
			done = s.end
		}
		m[name] = out.String() + f.text[done:]
	}
}

// moveLineBreaks joins half of the lines, and breaks at a third of the places where the grammar allows it.
func moveLineBreaks(m module, rng *rand.Rand) {
	m.editGoFiles(func(f *goFile) (splices []splice) {
		var s scanner.Scanner
		s.Init(f.fset.File(f.tree.Pos()), []byte(f.text), nil, scanner.ScanComments)
		last, lastAt, end, separator := token.COMMENT, f.tree.Pos(), 0, ""
		for {
			at, tok, text := s.Scan()
			switch {
			case tok == token.EOF:
				return splices
			case tok == token.SEMICOLON && text == "\n":
				separator = "; "
				continue
			case last == token.COMMENT || tok == token.COMMENT || f.fixed[f.line(lastAt)] || f.fixed[f.line(at)]:
			case f.line(lastAt) != f.line(at):
				if rng.IntN(2) == 0 {
					splices = append(splices, splice{end, f.offset(at), cmp.Or(separator, " ")})
				}
			case last.IsOperator() && !slices.Contains([]token.Token{token.RPAREN, token.RBRACK, token.RBRACE, token.INC, token.DEC}, last):
				if rng.IntN(3) == 0 {
					splices = append(splices, splice{end, f.offset(at), "\n"})
				}
			}
			last, lastAt, end, separator = tok, at, f.offset(at)+len(cmp.Or(text, tok.String())), ""
		}
	})
}

// renameFilesAndLocals also changes the order of files, and the columns of most tokens.
func renameFilesAndLocals(m module, rng *rand.Rand) {
	word := func() string { return string(rune('a'+rng.IntN(26))) + strings.Repeat("x", rng.IntN(6)) }
	m.editGoFiles(func(f *goFile) (splices []splice) {
		// Imports and the other files are missing, which does not keep a local from being resolved.
		info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
		_, _ = (&types.Config{Error: func(error) {}, FakeImportC: true}).Check("p", f.fset, []*ast.File{f.tree}, info)
		names := map[types.Object]string{}
		for n := range ast.Preorder(f.tree) {
			id, ok := n.(*ast.Ident)
			if !ok || id.Name == "_" {
				continue
			}
			v, ok := info.ObjectOf(id).(*types.Var)
			if !ok || v.Kind() == types.PackageVar || v.IsField() {
				continue
			}
			// The variable of a type switch has no object where it is declared.
			if info.Defs[id] == v {
				names[v] = fmt.Sprint(word(), "_", len(names))
			}
			if names[v] != "" {
				splices = append(splices, splice{f.offset(id.Pos()), f.offset(id.End()), names[v]})
			}
		}
		return splices
	})
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if dir, base := path.Split(name); path.Ext(base) == ".go" {
			m[dir+word()+"-"+base] = m[name]
			delete(m, name)
		}
	}
}

// statements returns the positions of the statements in blocks.
func (f *goFile) statements() (starts []token.Pos) {
	ast.Inspect(f.tree, func(n ast.Node) bool {
		if block, ok := n.(*ast.BlockStmt); ok {
			for _, statement := range block.List {
				switch statement.(type) {
				case *ast.CaseClause, *ast.CommClause:
				default:
					starts = append(starts, statement.Pos())
				}
			}
		}
		fn, ok := n.(*ast.FuncDecl)
		return !ok || fn.Name.Name != "_" // A blank function is not compiled, and takes no directive.
	})
	return starts
}

// addHarmlessStatements adds statements that have no inline cost and leave no code.
func addHarmlessStatements(m module, rng *rand.Rand) {
	harmless := []string{"const _ = 0\n", "{}\n", "type _ int; ", "if false { println() }\n"}
	m.editGoFiles(func(f *goFile) (splices []splice) {
		for _, at := range f.statements() {
			if !f.fixed[f.line(at)] && rng.IntN(2) == 0 {
				splices = append(splices, splice{f.offset(at), f.offset(at), harmless[rng.IntN(len(harmless))]})
			}
		}
		return splices
	})
}

const (
	modulePath = "example.com/m"
	twinPath   = modulePath + "/twin"
)

// addTwinPackages copies every package, with the same names, files and lines. Each statement of the copy has allows.
func addTwinPackages(m module, _ *rand.Rand) {
	const allows = "/*gcgate:allow nobounds twin*/ /*gcgate:allow noalloc twin*/ /*gcgate:allow noescape twin*/ /*gcgate:allow inline twin*/ "
	twin := maps.Clone(m)
	twin.editGoFiles(func(f *goFile) (splices []splice) {
		for _, at := range f.statements() {
			splices = append(splices, splice{f.offset(at), f.offset(at), allows})
		}
		return splices
	})
	for name, text := range twin {
		if path.Ext(name) == ".go" || path.Ext(name) == ".s" {
			m["twin/"+name] = strings.ReplaceAll(text, `"`+modulePath, `"`+twinPath)
		}
	}
}

const evidenceRule = "more evidence"

// askForMoreEvidence adds a rule that takes the compiler's messages on every package.
func askForMoreEvidence(m module, _ *rand.Rand) {
	m["gcgate.toml"] += fmt.Sprintf("\n[[rule]]\nname = %q\npackages = './...'\nmax_cost = 100000\nforbid_diagnostics = 'never said'\n", evidenceRule)
}
