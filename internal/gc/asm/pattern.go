package asm

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/tables"
)

// A Pattern is a regular expression for the start of an instruction. It is not safe for concurrent use.
type Pattern struct {
	text    string
	tree    *syntax.Regexp
	start   *regexp.Regexp
	program *syntax.Prog
	// possible remembers fits, which spares most instructions the regexp.
	possible map[string]bool
}

// Compile reads a pattern.
func Compile(text string) (*Pattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &Pattern{text: text, tree: tree, possible: map[string]bool{}}
	if p.program, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	if p.start, err = regexp.Compile(`^(?:` + tree.String() + `)`); err != nil {
		return nil, err
	}
	p.start.Longest()
	return p, nil
}

func (p *Pattern) String() string { return p.text }

// Match reports whether p matches the start of an instruction. After the mnemonic
// it may expect a space, as explain prints, or a tab, as the compiler does.
func (p *Pattern) Match(in code.Instruction) bool {
	possible, known := p.possible[in.Mnemonic]
	if !known {
		possible = p.fits(in.Mnemonic)
		p.possible[in.Mnemonic] = possible
	}
	return possible && (p.starts(in.String()) || in.Operands != "" && p.starts(in.Mnemonic+"\t"+in.Operands))
}

// starts does not count an empty match, which "DIV|" has in any text.
func (p *Pattern) starts(text string) bool { return p.start.FindString(text) != "" }

// CanMatch reports whether p matches some instruction of a target, given the right operands.
func (p *Pattern) CanMatch(goarch string) bool {
	mnemonics := tables.Mnemonics(goarch)
	return mnemonics == nil || slices.ContainsFunc(mnemonics, func(name string) bool {
		// A dot begins a suffix, as in MOVD.W.
		return p.fits(name) || p.survives(name+".")
	})
}

// fits reports whether p matches a mnemonic with the right operands.
func (p *Pattern) fits(mnemonic string) bool {
	return p.starts(mnemonic) || p.survives(mnemonic+" ") || p.survives(mnemonic+"\t")
}

// survives reports whether the match has not failed at the end of a text.
// Package regexp cannot tell that, so this runs its automaton.
func (p *Pattern) survives(text string) bool {
	if prefix, _ := p.program.Prefix(); !strings.HasPrefix(text, prefix) && !strings.HasPrefix(prefix, text) {
		return false
	}
	states, previous := []uint32{uint32(p.program.Start)}, rune(-1)
	for _, r := range text {
		var next []uint32
		for i := 0; i < len(states); i++ {
			follow := func(state uint32) {
				if !slices.Contains(states, state) {
					states = append(states, state)
				}
			}
			switch in := &p.program.Inst[states[i]]; in.Op {
			case syntax.InstMatch:
				if previous >= 0 {
					return true
				}
			case syntax.InstAlt, syntax.InstAltMatch:
				follow(in.Out)
				follow(in.Arg)
			case syntax.InstCapture, syntax.InstNop:
				follow(in.Out)
			case syntax.InstEmptyWidth:
				if in.MatchEmptyWidth(previous, r) {
					follow(in.Out)
				}
			case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
				if in.MatchRune(r) {
					next = append(next, in.Out)
				}
			case syntax.InstFail:
			}
		}
		states, previous = next, r
	}
	return len(states) > 0
}
