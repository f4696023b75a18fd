package policy

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/wild"
)

// A Pattern selects packages, as the go command's patterns do.
type Pattern struct {
	// Text is slash-separated and clean.
	Text string
	Line int `json:"-"`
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

// checkOneItem refuses a pattern or name that could never match because of how it was typed.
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
// That is "a/b" for both "a/b/..." and "a/b/c...".
func (p Pattern) Base() string {
	if before, _, wild := strings.Cut(p.Text, "..."); wild {
		return path.Dir(before + "x")
	}
	return p.Text
}

// A Package is a package as patterns see it.
type Package struct {
	// Path is its import path, and Dir the absolute folder of its source.
	Path, Dir string
	// LinkPath is the path in its symbols, which is "main" for a command.
	LinkPath string
	// Main marks a package of the main module, and Std one of the standard library.
	Main, Std bool
	// Test marks a variant that is compiled for a test.
	Test bool
}

// Match reports whether p selects pkg. A relative pattern starts at the folder root.
func (p Pattern) Match(pkg Package, root string) bool {
	name := pkg.Path
	if pkg.Test {
		name = strings.TrimSuffix(name, "_test")
	}
	switch {
	case name == "command-line-arguments" && len(p.Folders) > 0:
		return slices.ContainsFunc(p.Folders, func(folders Pattern) bool { return folders.Match(pkg, root) })
	case p.Relative:
		return p.matchFolder(pkg, root)
	case p.Text == "all":
		return true
	case p.Text == "std":
		return pkg.Std
	case p.Text == "work":
		return pkg.Main
	}
	return wild.Path(p.Text, name)
}

// matchFolder matches a relative pattern against the folder of pkg.
func (p Pattern) matchFolder(pkg Package, root string) bool {
	// As in the go command, a wildcard stays out of vendor and other modules.
	if pkg.Dir == "" || p.Wild() && !pkg.Main {
		return false
	}
	// Move root up for each "../". Then "../a/..." also matches root itself, if that is a.
	text := p.Text
	for isAbove(text) {
		root = filepath.Dir(root)
		text = strings.TrimPrefix(text[len(".."):], "/")
	}
	rel, err := filepath.Rel(root, pkg.Dir)
	rel = filepath.ToSlash(rel)
	// The made-up first element lets "./..." match root itself, as "a/..." matches "a".
	return err == nil && !isAbove(rel) && wild.Path(path.Join("root", text), path.Join("root", rel))
}

// A Glob selects functions by name, with either receiver.
type Glob struct {
	// Text is as the user wrote it.
	Text string
	Line int

	plain string
}

// String returns the plain form: "T.M" for "(*T).M", with no type arguments.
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

// MarshalText returns g.Text.
func (g Glob) MarshalText() ([]byte, error) { return []byte(g.Text), nil }

// UnmarshalText is NewGlob, for no line.
func (g *Glob) UnmarshalText(text []byte) (err error) {
	*g, err = NewGlob(string(text), 0)
	return err
}

// Exact reports whether g has no wildcard.
func (g Glob) Exact() bool { return !strings.Contains(g.plain, "*") }

// Match reports whether g matches a name in its plain form.
func (g Glob) Match(name string) bool { return wild.Match(g.plain, name, "*") }
