package hotspots

import (
	"go/ast"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/source"
)

// This file matches the functions of a profile to those of the source.
//
// Most symbols spell their package and function. These do not, and are found by their file:
//
//	main.run                 in cmd/serve/run.go  is run of the command in cmd/serve, and of no other
//	x/lib.init.func1         in lib/l.go          is the literal at package level that starts on its line
//	main.setup.Maker.func1   in lib/l.go          is a closure of lib.Maker, which Go 1.26 copied into setup
//
// What cannot be found keeps the name that its symbol spells. "main" then stands for any
// command, and "init" for any literal of its package, so that no hot code is taken for cold.

// A Source is the packages to which a profile is matched.
type Source struct {
	Packages []Package
	// Partial says that there are other packages, so a command that is not found is one of those.
	Partial bool
}

// A Package is a package of the user's.
type Package struct {
	// Path is its import path, and Folder its path from the top of its module, with slashes.
	Path, Folder string
	Files        []*source.File
}

// Match returns p with the names that its functions have in src.
func (p *Profile) Match(src Source) *Profile { return p.renamed(src.nameOf) }

// HotIn returns the sorted names, by package, that the Hottest functions have in src.
// It ranks them before it matches them, so that a host which sees only some packages picks the same ones.
func (p *Profile) HotIn(src Source, percent float64) map[string][]string {
	ranked := p.renamed(func(f *profile.Function) Name {
		name := NameOf(f.Name)
		if name.Package == "main" {
			name.Package += " " + path.Dir(f.Filename)
		}
		if literal, ok := sym.PackageLiteralOf(f.Name); ok {
			name.Func = literal
		}
		return name
	})
	hot := ranked.Hottest(percent)
	for i, f := range hot {
		hot[i].Name = src.nameOf(ranked.declared[f.Name])
	}
	return ByPackage(hot)
}

// nameOf returns the name of the declaration in which f is written.
func (src Source) nameOf(f *profile.Function) Name {
	name := NameOf(f.Name)
	if name.Package != "main" && !sym.IsClosure(f.Name) {
		return name
	}
	home, files := src.find(f, name.Package)
	declared := declarationOf(f, files)
	// Of a closure such as T.M.func1, only its declaration shows that it is no copy from another package.
	mayBeCopy := declared == "" && sym.IsClosure(f.Name) && strings.Contains(name.Func, ".")
	switch {
	case declared != "" && declared != name.Func:
		return Name{home, declared}
	case name.Package == "main" && home != "" && !mayBeCopy:
		return Name{home, name.Func}
	case name.Package == "main" && src.Partial && f.Filename != "":
		return Name{"main " + path.Dir(f.Filename), name.Func}
	default:
		return name
	}
}

// find returns the import path of the package in which f is written, and the files that it may be in.
// linkPath is the package of its symbol. The profile can be from another machine, so it
// compares the ends of paths: /ci/src/cmd/serve/run.go is in the folder cmd/serve.
func (src Source) find(f *profile.Function, linkPath string) (importPath string, files []*source.File) {
	dir := path.Dir(f.Filename)
	// A dependency's closure is in a folder such as yaml@v3.0.1, and its file may be named as one of ours is.
	folderName, _, _ := strings.Cut(path.Base(dir), "@")
	isAtHome := linkPath != "main" && (f.Filename == "" || folderName == path.Base(linkPath))
	if linkPath == "main" && f.Filename == "" {
		return "", nil
	}
	isOther := func(file *source.File) bool { return f.Filename != "" && path.Base(file.Path) != path.Base(f.Filename) }
	best := 0
	for _, pkg := range src.Packages {
		// The best match is a path that -trimpath has made, and then the longest folder.
		score := 0
		if dir == pkg.Path || isAtHome && pkg.Path == linkPath {
			score = len(dir) + 2
		} else if !isAtHome && (pkg.Folder == "." || strings.HasSuffix("/"+dir, "/"+pkg.Folder)) {
			score = 1 + len(strings.TrimPrefix(pkg.Folder, "."))
		}
		if score == 0 || score < best {
			continue
		}
		if own := slices.DeleteFunc(slices.Clone(pkg.Files), isOther); len(own) > 0 && score > best {
			best, importPath, files = score, pkg.Path, own
		} else if len(own) > 0 {
			importPath, files = "", nil // Two modules of a workspace have such a folder.
		}
	}
	return importPath, files
}

// declarationOf returns the name of the function or package-level literal that the closure f is written in, or "".
func declarationOf(f *profile.Function, files []*source.File) string {
	if !sym.IsClosure(f.Name) {
		return ""
	}
	name := NameOf(f.Name).Func
	var decls []*source.Func
	for _, file := range files {
		// If a file does not parse, the build fails with the compiler's better message.
		if parsed, err := file.Parse(); err == nil {
			decls = append(decls, parsed.Funcs...)
		}
	}
	if _, isInLiteral := sym.PackageLiteralOf(f.Name); isInLiteral {
		literals := slices.DeleteFunc(decls, func(d *source.Func) bool { return !d.Literal })
		for _, d := range literals {
			if len(literals) == 1 || startsIn(d, f) {
				return d.Name
			}
		}
		return ""
	}
	for _, candidate := range sym.InnermostOfChain(name) {
		if slices.ContainsFunc(decls, func(d *source.Func) bool { return sym.PlainName(d.Name) == candidate }) {
			return candidate
		}
	}
	return ""
}

// startsIn reports whether d has a literal, or else a statement, on just the line where the closure f starts.
// To be within d would not do: after an edit above it, that line can be in d's neighbour.
func startsIn(d *source.Func, f *profile.Function) bool {
	return slices.ContainsFunc(d.Nodes(), func(n *source.Node) bool {
		_, isLiteral := n.Syntax.(*ast.FuncLit)
		return n.Line == int(f.StartLine) && isLiteral == sym.IsLiteral(f.Name)
	})
}
