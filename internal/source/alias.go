package source

import (
	"go/ast"
	"maps"
	"strings"

	"github.com/gcgate/gcgate/facts"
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
	for {
		switch t := ast.Unparen(typ).(type) {
		case *ast.StarExpr:
			typ, r.pointer = t.X, true
		case *ast.IndexExpr:
			typ, generic = t.X, true
		case *ast.IndexListExpr:
			typ, generic = t.X, true
		case *ast.Ident:
			r.name = t.Name
			return r, generic
		default:
			return r, generic
		}
	}
}

func aliasesIn(tree *ast.File) map[string]receiver {
	aliases := map[string]receiver{}
	for _, decl := range tree.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
					aliases[spec.Name.Name], _ = receiverOf(spec.Type)
				}
			}
		}
	}
	return aliases
}

// ResolveAliases takes the files of one package. A method that is declared
// through an alias gets the name of the type itself, as its symbol has.
func ResolveAliases(files []*File) {
	var decls []*facts.Decl
	aliases := map[string]receiver{}
	for _, f := range files {
		decls = append(decls, f.Decls...)
		maps.Copy(aliases, f.aliases)
	}
	for _, d := range decls {
		// The bound ends a cycle, which a file that does not compile can have.
		for range aliases {
			typ, method, isMethod := strings.Cut(sym.PlainName(d.Name), ".")
			target := aliases[typ]
			if !isMethod || target.name == "" {
				break
			}
			if target.pointer = target.pointer || d.Name[0] == '('; d.Alias == "" {
				d.Alias = d.Name
			}
			d.Name = target.method(method)
		}
	}
}
