package source

import (
	"bytes"
	"go/ast"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A receiver is the type of a method, by name.
type receiver struct {
	name    string
	pointer bool
}

func (r receiver) method(name string) string {
	if r.pointer {
		return "(*" + r.name + ")." + name
	}
	return r.name + "." + name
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
func typesIn(tree *ast.File) map[string]receiver {
	types := map[string]receiver{}
	for _, decl := range tree.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
					types[spec.Name.Name], _ = receiverOf(spec.Type)
				} else if ok {
					types[spec.Name.Name] = receiver{}
				}
			}
		}
	}
	return types
}

// alias returns what the type name is an alias of. It parses only the files
// in which an equals sign follows that name.
func (p *Package) alias(name string) receiver {
	if known, ok := p.aliases.Load(name); ok {
		return known.(receiver)
	}
	var target receiver
	for _, f := range p.Files {
		// A file that cannot be read is reported by whoever needs its functions.
		if src, _ := f.Read(); isAssigned(src, name) {
			if parsed, _ := f.Parse(); parsed != nil && parsed.types[name].name != "" {
				target = parsed.types[name]
			}
		}
	}
	p.aliases.Store(name, target)
	return target
}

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

// ResolveAliases takes the outlines of one package's files.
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

// resolveAliases gives a method that is declared through an alias the name of
// the type itself, as its symbol has. elsewhere knows the other files' aliases.
func (f *Parsed) resolveAliases(elsewhere func(name string) receiver) {
	const longestChain = 100 // A file that does not compile can have a cycle.
	for _, fn := range f.Funcs {
		for range longestChain {
			typ, method, isMethod := strings.Cut(sym.PlainName(fn.Name), ".")
			target, here := f.types[typ]
			if isMethod && !here {
				target = elsewhere(typ)
			}
			if !isMethod || target.name == "" {
				break
			}
			if target.pointer = target.pointer || fn.Name[0] == '('; fn.Alias == "" {
				fn.Alias = fn.Name
			}
			fn.Name = target.method(method)
		}
	}
}
