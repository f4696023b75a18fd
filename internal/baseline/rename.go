package baseline

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/compare"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// followRenames lets a function that has no entries take over those of a function that is
// gone, if it is the same under another name. Renaming or moving a function then needs no new baseline.
//
// Suppose that the baseline has `out[n] = in[i]` for Decode, no file declares Decode any more,
// and the build has just that site in a new unpack. Then the entry counts for unpack.
func (m *Matcher) followRenames(groups []*group) {
	found := Section{}
	for _, g := range groups {
		if _, renamed := m.formerly[g.key.Func]; !renamed && !m.hasEntries[g.key.Func] {
			found[g.key] = found[g.key].Union(g.entries)
		}
	}
	if len(found) == 0 {
		return
	}
	if m.oldFuncs == nil {
		m.oldFuncs = outlinesOf(m.old)
	}
	newFuncs := outlinesOf(found)
	mayBeSame := func(old, now int, _ float64) bool {
		return newFuncs[now].continues(m.oldFuncs[old]) && !m.exists(m.oldFuncs[old].Func)
	}
	for old, now := range compare.Likest(tokensOf(m.oldFuncs), tokensOf(newFuncs), mayBeSame) {
		m.formerly[newFuncs[now].Func] = m.oldFuncs[old].Func
	}
}

// An outline is all that a baseline knows of a function: the lines on which it has sites.
type outline struct {
	Func
	// shapes has the check and the compare.Shape of each line, sorted.
	shapes []string
	// tokens are those of the lines. names has the identifiers among them that the programmer chose.
	tokens, names []string
}

// outlinesOf returns the outlines of the functions of s, in order.
func outlinesOf(s Section) (outlines []outline) {
	type line struct{ check, text string }
	byFunc := map[Func]map[line]bool{}
	for key, entries := range s {
		if byFunc[key.Func] == nil {
			byFunc[key.Func] = map[line]bool{}
		}
		for site := range entries {
			byFunc[key.Func][line{key.Check, site.Text}] = true
		}
	}
	for fn, lines := range byFunc {
		o := outline{Func: fn}
		for l := range lines {
			tokens := compare.Tokens(l.text)
			o.shapes, o.tokens = append(o.shapes, l.check+" "+compare.Shape(l.text)), append(o.tokens, tokens...)
			// The text of a finding about a whole function is its signature, which many others share.
			if !strings.HasPrefix(l.text, "func(") {
				o.names = append(o.names, slices.DeleteFunc(tokens, func(t string) bool { return !token.IsIdentifier(t) || types.Universe.Lookup(t) != nil })...)
			}
		}
		slices.Sort(o.shapes)
		outlines = append(outlines, o)
	}
	slices.SortFunc(outlines, func(a, b outline) int { return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name)) })
	return outlines
}

func tokensOf(outlines []outline) (lists [][]string) {
	for _, o := range outlines {
		lists = append(lists, o.tokens)
	}
	return lists
}

// continues reports whether o is the function old under another name.
//
// A wrong yes would excuse findings that nobody accepted. So the two must have the same lines,
// apart from the names of variables. Many functions have just one such as "return _[_]", so
// something else must have stayed too: the function's name, or most of the names in those lines.
func (o outline) continues(old outline) bool {
	if !slices.Equal(o.shapes, old.shapes) {
		return false
	}
	is, was := strings.ToLower(sym.LastName(o.Name)), strings.ToLower(sym.LastName(old.Name))
	if o.Package != old.Package {
		return is == was
	}
	kept := slices.DeleteFunc(slices.Clone(o.names), func(name string) bool { return !slices.Contains(old.names, name) })
	return strings.HasPrefix(is, was) || strings.HasPrefix(was, is) || 2*len(kept) > len(o.names)
}

// exists reports whether a function is known to exist, in this build or another.
func (m *Matcher) exists(fn Func) bool {
	if declared, known := m.Declares(fn); known {
		return declared
	}
	return slices.ContainsFunc(m.variants[fn.Package], func(pkg *program.Package) bool { return declOf(pkg, fn.Name) != nil })
}

// declOf returns the function that pkg declares under just that name, or nil.
func declOf(pkg *program.Package, name string) *source.Func {
	for _, d := range pkg.DeclsNamed(name) {
		if d.Name == name {
			return d
		}
	}
	return nil
}
