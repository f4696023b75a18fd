package main

// This file turns a seed into a program, by the grammar in garbage_grammar_test.go.
//
// A program is one file: a struct type, some package variables, and up to three
// functions that have the checks. It shares no state with any other, so many programs
// fit in one package. A program is correct but for at most one slip, since a function
// with many mistakes fails for the easiest of them and hides the rest.

import (
	"fmt"
	"go/format"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type garbageProgram struct {
	seed   uint64
	funcs  []string // those that have the checks
	slip   string   // the rule and form of its mistake, if it has one
	source string
}

type garbageGenerator struct {
	*rand.Rand
	go127 bool
	// buffers are the two places that this program is about. The method keep stores in the first.
	buffers [2]string
	// funcs are the functions so far, and the last is the one being written.
	funcs  []string
	labels int
	// slipsSeen counts the slips of all the rules expanded so far. The one numbered slipAt is made.
	slipsSeen, slipAt int
	slip              string
}

// A garbageScope is what a form needs to know of the code around it.
type garbageScope struct {
	x, y      string
	depth     int // how many more levels may nest
	inClosure bool
}

func generateGarbageProgram(seed uint64, go127 bool) (garbageProgram, error) {
	start := func(slipAt int) *garbageGenerator {
		return &garbageGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), go127: go127, slipAt: slipAt}
	}
	// Write the program with no slip. For three seeds in five, write it again
	// with one of the slips that were passed over.
	g := start(-1)
	source, checked := g.file()
	if g.slipsSeen > 0 && g.IntN(5) < 3 {
		g = start(g.IntN(g.slipsSeen))
		source, checked = g.file()
	}
	withSeed := strings.NewReplacer("#", strconv.FormatUint(seed, 10)).Replace
	formatted, err := format.Source([]byte(withSeed(source)))
	if err != nil {
		return garbageProgram{}, fmt.Errorf("seed %d: %w in\n%s", seed, err, withSeed(source))
	}
	p := garbageProgram{seed: seed, slip: g.slip, source: string(formatted)}
	for _, name := range checked {
		p.funcs = append(p.funcs, withSeed(name))
	}
	return p, nil
}

func (g *garbageGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// file returns the source of a program, and the functions that have the checks.
func (g *garbageGenerator) file() (source string, checked []string) {
	g.buffers = [2]string{g.pick(garbageBuffers...), g.pick(garbageBuffers...)}
	checked = []string{"F#a", "F#b", "F#c"}[:[]int{1, 1, 1, 2, 2, 3}[g.IntN(6)]]
	if g.IntN(8) == 0 {
		source = g.function("helper#")
	}
	for _, name := range checked {
		source += g.function(name)
	}
	source = g.withDeclarations(source)

	header := "package p\n\n"
	for _, path := range []string{"bytes", "errors", "slices", "strconv", "sync"} {
		if strings.Contains(source, path+".") {
			header += "import " + strconv.Quote(path) + "\n"
		}
	}
	return header + "\n" + source, checked
}

// withDeclarations adds the variables, methods, fields and types that the functions mention,
// and a function Setup that starts the program afresh.
func (g *garbageGenerator) withDeclarations(source string) string {
	resets := ""
	for _, d := range garbageDeclarations {
		if strings.Contains(source, d.mention) {
			source += g.expand(d.source, garbageScope{x: g.buffers[0]}) + "\n\n"
			resets += d.reset + ";"
		}
	}
	fields, values := "", ""
	for _, f := range garbageFields {
		if f.name == "a" || strings.Contains(source, "."+f.name) {
			fields += f.name + " " + f.typ + "\n"
			if f.value != "" {
				values += "s." + f.name + " = " + f.value + "\n"
			}
		}
	}
	source += "type state# struct {\n" + fields + "}\n\n"
	for _, t := range garbageTypes {
		if strings.Contains(source, t.mention) {
			source += t.source + "\n\n"
		}
	}
	source += "//go:noinline\nfunc new#() *state# {\ns := new(state#)\n" + values + "return s\n}\n\n"
	return source + "//go:noinline\nfunc Setup#() *state# { " + resets + "return new#() }\n"
}

func (g *garbageGenerator) function(name string) string {
	g.funcs = append(g.funcs, name)
	results, body := "([]byte, error)", "$unnamed"
	if g.IntN(5) == 0 {
		results, body = "(out []byte, err error)", "$named"
	}
	return fmt.Sprintf("%sfunc %s(s *state#, dst []byte, in int) %s {\n%s\n}\n\n",
		g.pick("", "//go:noinline\n"), name, results, g.expand(body, garbageScope{depth: 3}))
}

// block returns one or two statements, each about a buffer of its own choice.
func (g *garbageGenerator) block(scope garbageScope) string {
	rules := []string{"growth", "growth", "growth", "growth", "growth", "reset", "reset", "presize", "presize", "local", "structure", "map", "lazy"}
	if scope.depth > 1 {
		rules = append(rules, "control", "control", "control", "pool", "pool")
	}
	if !scope.inClosure {
		rules = append(rules, "exit", "exit", "call")
	}
	scope.depth--
	statements := make([]string, 1+g.IntN(3)/2)
	for i := range statements {
		scope.x = g.pick(g.buffers[0], g.buffers[0], g.buffers[0], g.buffers[1], "dst")
		scope.y = g.buffers[0]
		if scope.x == scope.y {
			scope.y = g.pick(g.buffers[1], g.buffers[1], "dst")
		}
		statements[i] = g.rule(g.pick(rules...), scope)
	}
	return strings.Join(statements, "\n")
}

var (
	garbagePlaceholder = regexp.MustCompile(`\$\w+`)
	garbageDeclares    = regexp.MustCompile(`(?m)^(var |\w+(, \w+)* := )`)
)

// rule returns one of the forms of a rule, expanded.
func (g *garbageGenerator) rule(name string, scope garbageScope) string {
	rule, ok := garbageGrammar[name]
	if !ok {
		panic("the grammar has no rule " + name)
	}
	forms := slices.Clone(rule.plain)
	if scope.depth > 0 {
		forms = append(forms, rule.nested...)
	}
	if g.go127 {
		forms = append(forms, rule.go127...)
	}
	form := g.pick(forms...)
	if i := g.slipAt - g.slipsSeen; i >= 0 && i < len(rule.slips) {
		form = rule.slips[i]
		g.slip = fmt.Sprintf("%s %q", name, form)
	}
	g.slipsSeen += len(rule.slips)
	// Braces keep the variables of a form from those of its neighbours, and from any goto.
	if garbageDeclares.MatchString(form) {
		form = "{\n" + form + "\n}"
	}
	return g.expand(form, scope)
}

func (g *garbageGenerator) expand(form string, scope garbageScope) string {
	if strings.Contains(form, "$label") {
		g.labels++
		form = strings.ReplaceAll(form, "$label", fmt.Sprint("L", g.labels))
	}
	return garbagePlaceholder.ReplaceAllStringFunc(form, func(name string) string { return g.placeholder(name[1:], scope) })
}

func (g *garbageGenerator) placeholder(name string, scope garbageScope) string {
	switch name {
	case "x":
		return scope.x
	case "y":
		return scope.y
	case "block":
		return g.block(scope)
	case "closure": // a block that does not return
		scope.inClosure = true
		return g.block(scope)
	case "store":
		scope.depth--
	case "method": // a store by way of the method keep, where that has the right buffer
		if scope.x != g.buffers[0] {
			return scope.x + " = b"
		}
		name = "methodCall"
	case "self":
		return g.funcs[len(g.funcs)-1]
	case "callee": // an earlier function, so that every run ends
		if len(g.funcs) == 1 {
			return "fillOrFail"
		}
		return g.pick(g.funcs[:len(g.funcs)-1]...)
	}
	return g.rule(name, scope)
}
