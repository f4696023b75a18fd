package policy

import (
	"errors"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/wild"
)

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
