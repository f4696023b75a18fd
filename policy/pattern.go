package policy

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Pattern selects packages, as the go command's patterns do.
type Pattern struct {
	// Text is slash-separated and clean.
	Text string
	Line int
	// Relative marks a pattern of folders, as against one of import paths.
	Relative bool
	// Folders are the relative patterns that say the same, in each main module
	// that could hold the import path. The caller of Parse sets them. They place
	// files named on the command line, which have no import path.
	Folders []Pattern
}

func (p Pattern) String() string { return p.Text }

// NewPattern parses a package pattern.
func NewPattern(text string, line int) (Pattern, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), `\`, "/")
	if text == "" {
		return Pattern{}, errors.New(`it is empty: write "." for the package beside the policy`)
	}
	if text[0] == '/' || len(text) > 1 && text[1] == ':' {
		return Pattern{}, errors.New(`an absolute path works on one machine only: start with "./"`)
	}
	if err := checkOneItem(text); err != nil {
		return Pattern{}, err
	}
	if text[0] == '-' {
		return Pattern{}, errors.New("it looks like a flag")
	}
	first, _, _ := strings.Cut(text, "/")
	p := Pattern{Text: path.Clean(text), Line: line, Relative: first == "." || first == ".."}
	if p.Relative && p.Text != "." && !isAbove(p.Text) {
		p.Text = "./" + p.Text
	}
	return p, nil
}

// errControl is about "a\tb" and "\bword", which TOML reads without complaint and which match nothing.
var errControl = errors.New(`it holds a control character: in double quotes a backslash starts an escape, so use single quotes`)

func checkOneItem(text string) error {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return errControl
	case strings.Contains(text, ","):
		return errors.New(`it holds a comma: write a list, as in ["a", "b"]`)
	}
	return nil
}

func isAbove(rel string) bool { return rel == ".." || strings.HasPrefix(rel, "../") }

// Wild reports whether p holds "...".
func (p Pattern) Wild() bool { return strings.Contains(p.Text, "...") }

// Base returns the folder or import path under which all matches of p lie.
func (p Pattern) Base() string {
	if before, _, wild := strings.Cut(p.Text, "..."); wild {
		return path.Dir(before + "x")
	}
	return p.Text
}

// A place is a package as patterns see it.
type place struct {
	path string
	// rel is its folder dir, in the form of a relative pattern that starts at root.
	rel, dir, root string
	main, std      bool
}

func placeOf(u *Unit, root string) place {
	p := place{path: u.Path, dir: u.Dir, root: root, main: u.Main, std: u.Std}
	if u.ID != u.Path {
		p.path = strings.TrimSuffix(p.path, "_test")
	}
	if rel, err := filepath.Rel(root, u.Dir); err == nil && u.Dir != "" {
		if p.rel = filepath.ToSlash(rel); p.rel != "." && !isAbove(p.rel) {
			p.rel = "./" + p.rel
		}
	}
	return p
}

func (p Pattern) matches(at place) bool {
	name := at.path
	switch {
	case name == "command-line-arguments" && len(p.Folders) > 0:
		return slices.ContainsFunc(p.Folders, func(folders Pattern) bool { return folders.matches(at) })
	case p.Relative && isAbove(p.Text) && at.dir != "":
		// Once it has climbed, it may come down again through the folders above root.
		root, text := at.root, p.Text
		for isAbove(text) {
			root, text = filepath.Dir(root), strings.TrimPrefix(text[len(".."):], "/")
		}
		if text = "./" + text; text == "./" {
			text = "."
		}
		return Pattern{Text: text, Relative: true}.matches(placeOf(&Unit{Dir: at.dir, Main: at.main}, root))
	case p.Relative && !p.Wild():
		return p.Text == at.rel
	case p.Relative:
		// As in the go command, a wildcard stays out of vendor and other modules.
		if name = at.rel; !at.main || name == "" {
			return false
		}
	case p.Text == "all":
		return true
	case p.Text == "std":
		return at.std
	case p.Text == "work":
		return at.main
	}
	return MatchPath(p.Text, name)
}

// MatchPath matches a path against a pattern in which "..." stands for any text,
// and a final "/..." for none too.
func MatchPath(pattern, name string) bool {
	return matchWild(pattern, name, "...") || strings.HasSuffix(pattern, "/...") && matchWild(strings.TrimSuffix(pattern, "/..."), name, "...")
}

// matchWild matches name against a pattern in which wild stands for any run of bytes.
func matchWild(pattern, name, wild string) bool {
	literal, pattern, more := strings.Cut(pattern, wild)
	if !more {
		return literal == name
	}
	name, ok := strings.CutPrefix(name, literal)
	for ok {
		if literal, pattern, more = strings.Cut(pattern, wild); !more {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// A Glob selects functions by name, with either receiver.
type Glob struct {
	// Text is as the user wrote it.
	Text string
	Line int
	// plain has "T.M" for "(*T).M", and no type arguments.
	plain string
}

func (g Glob) String() string { return g.plain }

// NewGlob parses a function name in which "*" stands for any run of characters.
func NewGlob(text string, line int) (Glob, error) {
	plain := strings.TrimSpace(sym.StripTypeArgs(text))
	if err := checkOneItem(plain); err != nil {
		return Glob{}, err
	}
	plain = strings.Join(strings.Fields(plain), "")
	plain = strings.NewReplacer("(*)", "*", "(*", "", "(", "", ")", "").Replace(plain)
	if plain == "" {
		return Glob{}, errors.New("it is empty")
	}
	return Glob{strings.TrimSpace(text), line, plain}, nil
}

func (g Glob) exact() bool { return !strings.Contains(g.plain, "*") }

// Selects reports whether g names the function d.
func (g Glob) Selects(d *facts.Decl) bool {
	return g.matches(sym.PlainName(d.Name)) || d.Alias != "" && g.matches(sym.PlainName(d.Alias))
}

// matches takes a name in its plain form.
func (g Glob) matches(name string) bool { return matchWild(g.plain, name, "*") }

// needle returns text that the declaration of every match contains.
func (g Glob) needle() (longest string) {
	for word := range strings.FieldsFuncSeq(g.plain, func(c rune) bool { return c == '*' || c == '.' }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

func anyGlob(globs []Glob, name string) bool {
	for _, g := range globs {
		if g.matches(name) {
			return true
		}
	}
	return false
}

// matchCallee accepts a callee by its import path, by the last element of that,
// or, inside the package from, by its bare name.
func matchCallee(globs []Glob, symbol, from string) bool {
	if len(globs) == 0 || symbol == "" {
		return false
	}
	pkg, name := sym.Split(symbol)
	for _, stub := range []string{"_Cfunc_", "_C2func_"} {
		if cName, ok := strings.CutPrefix(name, stub); ok && anyGlob(globs, "C."+cName) {
			return true
		}
	}
	name = sym.PlainName(name)
	last := lastElement(pkg)
	return anyGlob(globs, pkg+"."+name) || anyGlob(globs, last+"."+name) || anyGlob(globs, usualName(last)+"."+name) ||
		pkg == from && anyGlob(globs, name)
}

// usualName guesses the name of a package in a folder such as "yaml.v3", "go-isatty" or "roaring-go".
func usualName(folder string) string {
	name, _, _ := strings.Cut(folder, ".")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go"), "-", "")
}

// lastElement passes over a major version.
func lastElement(importPath string) string {
	dir, last := path.Split(importPath)
	if dir != "" && len(last) > 1 && strings.TrimRight(last, "0123456789") == "v" {
		return path.Base(dir)
	}
	return last
}

// Matches reports whether p selects u. A relative pattern starts at the folder root.
func (p Pattern) Matches(u *Unit, root string) bool { return p.matches(placeOf(u, root)) }
