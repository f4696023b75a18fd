package check

import (
	"go/token"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

func anyGlob(globs []policy.Glob, name string) bool {
	for _, g := range globs {
		if g.Match(name) {
			return true
		}
	}
	return false
}

// matchCallee accepts a callee by its import path, by the last element of that,
// or, inside the package from, by its bare name.
func matchCallee(globs []policy.Glob, symbol, from string) bool {
	if len(globs) == 0 || symbol == "" {
		return false
	}
	pkg, name := sym.Split(symbol)
	for _, stub := range []string{"_Cfunc_", "_C2func_"} {
		if cName, ok := strings.CutPrefix(name, stub); ok && anyGlob(globs, "C."+cName) {
			return true
		}
	}
	name = sym.PlainName(strings.TrimSuffix(name, "-fm"))
	return slices.ContainsFunc(qualifiers(pkg), func(qualifier string) bool { return anyGlob(globs, qualifier+name) }) || pkg == from && anyGlob(globs, name)
}

// qualifiers returns what can stand before a name of the package importPath.
func qualifiers(importPath string) []string {
	last := sym.LastElement(importPath)
	return slices.Compact([]string{importPath + ".", last + ".", usualName(last) + "."})
}

// mayHold reports whether g could name a function of the package importPath.
func mayHold(g policy.Glob, importPath string) bool {
	start, _, wild := strings.Cut(g.String(), "*")
	return slices.ContainsFunc(qualifiers(importPath), func(qualifier string) bool {
		return strings.HasPrefix(start, qualifier) || wild && strings.HasPrefix(qualifier, start)
	})
}

// membersNamed yields what g selects from a type of the package importPath. The
// type must be spelt out, or "store.*" would take in all that store embeds.
// It reads the packages as from sees them or, if that is nil, all that exist.
func (j *judge) membersNamed(g policy.Glob, importPath string, qualifiers []string, from *program.Package) iter.Seq[source.Member] {
	files := source.Files(calleeSearch{judge: j}.files)
	if from != nil {
		files = from.Files
	}
	return func(yield func(source.Member) bool) {
		for _, qualifier := range qualifiers {
			rest, qualified := strings.CutPrefix(g.String(), qualifier)
			typ, _, isMember := strings.Cut(rest, ".")
			if !qualified || !isMember || !token.IsIdentifier(typ) {
				continue
			}
			key := membersKey{source.Name{Package: importPath, Name: typ}, from}
			if j.callees.members[key] == nil {
				j.callees.members[key] = files.Members(key.Name)
			}
			members := j.callees.members[key]
			for _, name := range slices.Sorted(maps.Keys(members)) {
				if g.Match(qualifier+typ+"."+name) && !yield(members[name]) {
					return
				}
			}
		}
	}
}

type membersKey struct {
	source.Name
	from *program.Package
}

type globsKey struct {
	globs *policy.Glob
	home  *program.Package
}

// calleeGlobs adds to globs the true names of the methods that they name, in home
// or below it, through an alias or an embedded field.
func (j *judge) calleeGlobs(globs []policy.Glob, home *program.Package) []policy.Glob {
	if len(globs) == 0 {
		return nil
	}
	key := globsKey{&globs[0], home}
	if j.callees.globs[key] != nil {
		return j.callees.globs[key]
	}
	all := slices.Clone(globs)
	add := func(pkg *program.Package, qualifiers []string) {
		for _, g := range globs {
			for member := range j.membersNamed(g, pkg.LinkPath, qualifiers, home) {
				if exact, err := policy.NewGlob(member.Package+"."+member.Name.Name, g.Line); err == nil && member.IsFunc {
					exact.Text = g.Text
					all = append(all, exact)
				}
			}
		}
	}
	add(home, append(qualifiers(home.LinkPath), ""))
	for pkg := range home.Below {
		add(pkg, qualifiers(pkg.LinkPath))
	}
	j.callees.globs[key] = all
	return all
}

// usualName guesses the name of a package in a folder such as "yaml.v3", "go-isatty" or "roaring-go".
func usualName(folder string) string {
	name, _, _ := strings.Cut(folder, ".")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go"), "-", "")
}
