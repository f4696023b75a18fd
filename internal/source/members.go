package source

import (
	"bytes"
	"go/ast"
	"iter"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// Files yields the files of the package importPath whose text wanted accepts.
type Files func(importPath string, wanted func(src []byte) bool) iter.Seq[*Parsed]

// A Member is a method or field of a type, as "T.M" of the type that declares it.
type Member struct {
	Name
	// IsFunc is false for a field, and for the method of an interface.
	IsFunc bool
}

// A lead is a type that is reached through an alias or an embedded field.
type lead struct {
	Name
	// noMethods marks the U of "type T U", which keeps its own methods.
	noMethods bool
}

// Members returns by name what can be selected from a type, through aliases and embedded fields.
func (files Files) Members(typ Name) map[string]Member {
	members, seen := map[string]Member{}, map[lead]bool{}
	// A member hides those that are embedded more deeply.
	for level := []lead{{Name: typ}}; len(level) > 0; {
		var embedded []lead
		for ; len(level) > 0; level = level[1:] {
			if t := level[0]; !seen[t] {
				seen[t] = true
				same, below := files.addMembers(t, members)
				level, embedded = append(level, same...), append(embedded, below...)
			}
		}
		level = embedded
	}
	return members
}

// addMembers adds what t declares. It returns the types that t stands for, and those that it embeds.
func (files Files) addMembers(t lead, members map[string]Member) (same, embedded []lead) {
	add := func(member, declared string, isFunc bool) {
		if _, hidden := members[member]; !hidden {
			members[member] = Member{Name{t.Package, declared}, isFunc}
		}
	}
	own := t.Name.Name
	for f := range files(t.Package, func(src []byte) bool { return mayNameType(src, own) }) {
		for _, fn := range f.Funcs {
			for _, name := range []string{fn.Name, fn.Alias} {
				if method, ok := strings.CutPrefix(sym.PlainName(name), own+"."); ok && !t.noMethods {
					add(method, sym.PlainName(fn.Name), true)
				}
			}
		}
		for spec := range f.specs {
			spec, ok := spec.(*ast.TypeSpec)
			if !ok || spec.Name.Name != own {
				continue
			}
			same = append(same, f.leads(spec.Type, t.Package, t.noMethods || !spec.Assign.IsValid())...)
			for _, field := range fieldsOf(spec.Type) {
				for _, name := range field.Names {
					add(name.Name, own+"."+name.Name, false)
				}
				if field.Names == nil {
					embedded = append(embedded, f.leads(field.Type, t.Package, false)...)
				}
			}
		}
	}
	return same, embedded
}

// leads returns the named types that an expression in f, of the package home, can mean.
func (f *Parsed) leads(typ ast.Expr, home string, noMethods bool) (leads []lead) {
	var paths []string
	var name string
	switch typ, _, _ = bareType(typ); typ := typ.(type) {
	case *ast.Ident:
		paths, name = append(f.importsAs("."), home), typ.Name
	case *ast.SelectorExpr:
		if pkg, ok := typ.X.(*ast.Ident); ok {
			paths, name = f.importsAs(pkg.Name), typ.Sel.Name
		}
	}
	for _, path := range paths {
		leads = append(leads, lead{Name{path, name}, noMethods})
	}
	return leads
}

// importsAs returns the import paths that name can stand for in f. A package's
// name need not be in its path, so there can be several.
func (f *Parsed) importsAs(name string) []string {
	var likely, others []string
	for _, spec := range f.syntax.Imports {
		switch path, _ := strconv.Unquote(spec.Path.Value); {
		case spec.Name == nil && strings.Contains(path, name), spec.Name != nil && spec.Name.Name == name:
			likely = append(likely, path)
		case spec.Name == nil && name != ".":
			others = append(others, path)
		}
	}
	if likely != nil {
		return likely
	}
	return others
}

// mayNameType passes over a file that has name only as a package, or inside other words.
func mayNameType(src []byte, name string) bool {
	for found := name != ""; found; {
		if _, src, found = bytes.Cut(src, []byte(name)); len(src) > 0 && strings.IndexByte(" \t[)=/,", src[0]) >= 0 {
			return true
		}
	}
	return false
}
