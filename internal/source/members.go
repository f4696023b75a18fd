package source

// This file finds the methods and fields of a type, for a policy that names one through
// an alias or an embedded field: "bufio.ReadWriter.Flush" is bufio.(*Writer).Flush.
//
// Package decl cannot do this. A name in a policy is valid if it exists under any build
// constraint, so the search must take all of a package's files at once. Those can
// declare one type several times, and need not compile. It therefore goes by syntax,
// and where a name can mean several types it takes them all.

import (
	"bytes"
	"go/ast"
	"iter"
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

// importsAs returns the import paths that name can stand for in f. A package's
// name need not be in its path, so there can be several.
func (f *Parsed) importsAs(name string) []string {
	var likely, others []string
	for _, spec := range f.syntax.Imports {
		switch path := importPath(spec); {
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

// A typeRef is a type whose members are to be added.
type typeRef struct {
	typ Name
	// noMethods marks the U of "type T U": T has its fields, but not its methods.
	noMethods bool
}

// Members returns by name what can be selected from a type, through aliases and embedded fields.
func (files Files) Members(typ Name) map[string]Member {
	members, seen := map[string]Member{}, map[typeRef]bool{}
	// The search goes one depth of embedding at a time, since a member hides those below it.
	for level := []typeRef{{typ: typ}}; len(level) > 0; {
		var deeper []typeRef
		for ; len(level) > 0; level = level[1:] {
			if t := level[0]; !seen[t] {
				seen[t] = true
				same, embedded := files.addMembers(t, members)
				level = append(level, same...)
				deeper = append(deeper, embedded...)
			}
		}
		level = deeper
	}
	return members
}

// addMembers adds what t declares. It returns the types that t stands for, and those that it embeds.
func (files Files) addMembers(t typeRef, members map[string]Member) (same, embedded []typeRef) {
	home, own := t.typ.Package, t.typ.Name
	add := func(member, declared string, isFunc bool) {
		if _, hidden := members[member]; !hidden {
			members[member] = Member{Name{home, declared}, isFunc}
		}
	}
	for f := range files(home, func(src []byte) bool { return mayNameType(src, own) }) {
		for _, fn := range f.Funcs {
			for _, name := range []string{fn.Name, fn.Alias} {
				if typ, method, isMethod := sym.SplitMethod(name); isMethod && typ == own && !t.noMethods {
					add(method, sym.PlainName(fn.Name), true)
				}
			}
		}
		for spec := range f.specs {
			spec, ok := spec.(*ast.TypeSpec)
			if !ok || spec.Name.Name != own {
				continue
			}
			same = append(same, f.typesMeantBy(spec.Type, home, t.noMethods || !spec.Assign.IsValid())...)
			for _, field := range fieldsOf(spec.Type) {
				for _, name := range field.Names {
					add(name.Name, own+"."+name.Name, false)
				}
				if field.Names == nil {
					embedded = append(embedded, f.typesMeantBy(field.Type, home, false)...)
				}
			}
		}
	}
	return same, embedded
}

// typesMeantBy returns the named types that an expression in f, of the package home, can mean.
func (f *Parsed) typesMeantBy(expr ast.Expr, home string, noMethods bool) (refs []typeRef) {
	add := func(paths []string, name string) {
		for _, path := range paths {
			refs = append(refs, typeRef{Name{path, name}, noMethods})
		}
	}
	bare, _, _ := bareType(expr)
	switch typ := bare.(type) {
	case *ast.Ident:
		add(append(f.importsAs("."), home), typ.Name)
	case *ast.SelectorExpr:
		if pkg, ok := typ.X.(*ast.Ident); ok {
			add(f.importsAs(pkg.Name), typ.Sel.Name)
		}
	}
	return refs
}

// mayNameType passes over a file that has name only as a package, or inside other words.
func mayNameType(src []byte, name string) bool {
	for found := name != ""; found; {
		_, src, found = bytes.Cut(src, []byte(name))
		if len(src) > 0 && strings.IndexByte(" \t[)=/,", src[0]) >= 0 {
			return true
		}
	}
	return false
}
