package source

// This file gives a method that is declared through an alias the name of its symbol:
//
//	type Buf = buffer
//	func (b *Buf) Len() int   // is (*buffer).Len
//
// Every method of every parsed file needs its name, also in files that the build leaves
// out. That is too early and too often for type checking, so this goes by syntax. It
// can, since a receiver's alias must lead to a type of the same package.

import (
	"bytes"
	"cmp"
	"go/ast"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A receiver is the type of a method, by name.
type receiver struct {
	name    string
	pointer bool
}

// receiverOf returns no name for a type that cannot have methods.
func receiverOf(typ ast.Expr) (r receiver, generic bool) {
	typ, r.pointer, generic = bareType(typ)
	if name, ok := typ.(*ast.Ident); ok {
		r.name = name.Name
	}
	return r, generic
}

// bareType takes the star and the type arguments off a type.
func bareType(typ ast.Expr) (bare ast.Expr, pointer, generic bool) {
	for {
		switch t := ast.Unparen(typ).(type) {
		case *ast.StarExpr:
			typ, pointer = t.X, true
		case *ast.IndexExpr:
			typ, generic = t.X, true
		case *ast.IndexListExpr:
			typ, generic = t.X, true
		default:
			return t, pointer, generic
		}
	}
}

// typesIn maps each type of a file to what it is an alias of, or to no name.
func typesIn(syntax *ast.File) map[string]receiver {
	types := map[string]receiver{}
	for spec := range (&Parsed{syntax: syntax}).specs {
		if spec, ok := spec.(*ast.TypeSpec); ok {
			types[spec.Name.Name] = receiver{}
			if spec.Assign.IsValid() {
				types[spec.Name.Name], _ = receiverOf(spec.Type)
			}
		}
	}
	return types
}

// alias returns what the type name is an alias of. It parses only the files
// in which an equals sign follows that name.
func (p *Package) alias(name string) (target receiver, err error) {
	if known, ok := p.aliases.Load(name); ok {
		return known.(receiver), nil
	}
	for _, f := range p.Files {
		src, err := f.Read()
		if err != nil {
			return target, err
		}
		if !isAssigned(src, name) {
			continue
		}
		parsed, err := f.Parse()
		if err != nil {
			return target, err
		}
		target = cmp.Or(parsed.types[name], target)
	}
	p.aliases.Store(name, target)
	return target, nil
}

// isAssigned reports whether src may have "name =". A comment can stand between the two.
func isAssigned(src []byte, name string) bool {
	for found := name != ""; found; {
		_, src, found = bytes.Cut(src, []byte(name))
		rest := bytes.TrimLeft(src, " \t")
		if bytes.HasPrefix(rest, []byte("=")) && !bytes.HasPrefix(rest, []byte("==")) || bytes.HasPrefix(rest, []byte("/*")) {
			return true
		}
	}
	return false
}

// ResolveAliases renames the methods in the outlines of one package's files.
func ResolveAliases(files []*Parsed) {
	for _, f := range files {
		f.resolveAliases(func(name string) receiver {
			for _, other := range files {
				if target := other.types[name]; target.name != "" {
					return target
				}
			}
			return receiver{}
		})
	}
}

// resolveAliases renames the methods of f. elsewhere knows the other files' aliases.
func (f *Parsed) resolveAliases(elsewhere func(name string) receiver) {
	const longestChain = 100 // A file that does not compile can have a cycle.
	for _, fn := range f.Funcs {
		for range longestChain {
			typ, method, isMethod := sym.SplitMethod(fn.Name)
			if !isMethod {
				break
			}
			target, declaredHere := f.types[typ]
			if !declaredHere {
				target = elsewhere(typ)
			}
			if target.name == "" {
				break
			}
			fn.Alias = cmp.Or(fn.Alias, fn.Name)
			fn.Name = sym.MethodName(target.name, method, target.pointer || sym.HasPointerReceiver(fn.Name))
		}
	}
}
