package rules

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// This file matches the globs of forbid_calls and trust, which name functions of any package.

// Callees is a list of globs as it is read in one package.
//
// The function Lock of the type Mutex in example.com/x/sync can be written as
// "example.com/x/sync.Mutex.Lock" or "sync.Mutex.Lock". Within its own package it can
// also be written as "Mutex.Lock". A function of C is "C.name".
type Callees struct {
	Globs []policy.Glob
	// From is the link path of the package whose functions need no qualifier.
	From string
}

// Match reports whether one of the globs names a symbol.
func (c Callees) Match(symbol string) bool {
	if len(c.Globs) == 0 || symbol == "" {
		return false
	}
	matches := func(name string) bool {
		return slices.ContainsFunc(c.Globs, func(g policy.Glob) bool { return g.Match(name) })
	}
	pkg, name := sym.Split(symbol)
	if cName, ok := sym.CFunc(name); ok && matches("C."+cName) {
		return true
	}
	name = sym.PlainName(sym.TrimMethodValue(name))
	if pkg == c.From && matches(name) {
		return true
	}
	return slices.ContainsFunc(Qualifiers(pkg), func(qualifier string) bool { return matches(qualifier + name) })
}

// Spelling returns how a policy would name the function that a symbol is, or is a closure of.
func Spelling(symbol string) string {
	pkg, name := sym.Split(symbol)
	name = sym.PlainName(sym.TrimClosure(name))
	if pkg == "" {
		return name
	}
	if cName, ok := sym.CFunc(name); ok {
		return "C." + cName
	}
	return sym.LastElement(pkg) + "." + name
}

// Qualifiers returns what can stand before a name of the package importPath, each with its dot.
func Qualifiers(importPath string) []string {
	// A package in a folder such as "yaml.v3", "go-isatty" or "roaring-go" has a shorter name.
	folder := sym.LastElement(importPath)
	name, _, _ := strings.Cut(folder, ".")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go")
	name = strings.ReplaceAll(name, "-", "")
	return slices.Compact([]string{importPath + ".", folder + ".", name + "."})
}

// MayName reports whether g could name a function of the package importPath, with a qualifier.
func MayName(g policy.Glob, importPath string) bool {
	prefix := Prefix(g)
	return slices.ContainsFunc(Qualifiers(importPath), func(qualifier string) bool {
		return strings.HasPrefix(prefix, qualifier) || !g.Exact() && strings.HasPrefix(qualifier, prefix)
	})
}

// calleesKey identifies a list of globs by the address of its first element.
type calleesKey struct {
	first *policy.Glob
	home  *program.Package
}

// Callees returns globs as they are read in the package home.
//
// Machine code names a method after the type that declares it. A user may write
// "bufio.ReadWriter.Flush", while the code calls bufio.(*Writer).Flush. So the result has
// a further glob for each method that is named through an embedded field or an alias.
func (s *Set) Callees(globs []policy.Glob, home *program.Package) Callees {
	if len(globs) == 0 {
		return Callees{}
	}
	key := calleesKey{&globs[0], home}
	if known, ok := s.resolved[key]; ok {
		return known
	}
	all := Callees{slices.Clone(globs), home.LinkPath}
	for _, pkg := range slices.AppendSeq([]*program.Package{home}, home.Below) {
		qualifiers := Qualifiers(pkg.LinkPath)
		if pkg == home {
			qualifiers = append(qualifiers, "")
		}
		for _, g := range globs {
			for _, member := range Members(g, qualifiers, pkg.LinkPath, home.Files) {
				if !member.IsFunc {
					continue
				}
				exact, err := policy.NewGlob(member.Package+"."+member.Name.Name, g.Line)
				s.prog.Fail(err)
				exact.Text = g.Text // Messages quote what the user wrote.
				all.Globs = append(all.Globs, exact)
			}
		}
	}
	s.resolved[key] = all
	return all
}

// Members returns the methods and fields that g selects from a type of the package linkPath, which
// has the given qualifiers. The type must be spelt out, or "store.*" would take in every
// method that some type of store embeds.
func Members(g policy.Glob, qualifiers []string, linkPath string, files source.Files) (found []source.Member) {
	for _, qualifier := range qualifiers {
		rest, qualified := strings.CutPrefix(g.String(), qualifier)
		typ, _, isMember := strings.Cut(rest, ".")
		if !qualified || !isMember || !token.IsIdentifier(typ) {
			continue
		}
		members := files.Members(source.Name{Package: linkPath, Name: typ})
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if g.Match(qualifier + typ + "." + name) {
				found = append(found, members[name])
			}
		}
	}
	return found
}
