package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A Spec says where a check can be written, and what an allow of it excuses.
// Package checks has one for each check, and documents the fields.
type Spec struct {
	Name                                string
	Argument                            policy.Argument
	OnStatements, OnClosures, OnMethods bool
	NeedsDeclaration, FollowsCalls      bool
	Kinds                               []program.Kind
	Trait                               Trait
}

// A Trait is something that gcgate diff compares of a function as a whole.
type Trait uint8

// The traits. The zero value is none.
const (
	Inlinability Trait = iota + 1
	Leaks
	Frame
)

// These checks have a meaning in this package: gcassert's directives stand for them,
// and inline on a function also binds its callers.
const (
	inline   = "inline"
	nobounds = "nobounds"
	noescape = "noescape"
)

// Specs are the specs of all the checks.
type Specs []*Spec

// Named returns the spec of that name in any letter case, or nil.
func (specs Specs) Named(name string) *Spec {
	for _, spec := range specs {
		if strings.EqualFold(spec.Name, strings.TrimSpace(name)) {
			return spec
		}
	}
	return nil
}

// names returns those of the specs that keep accepts.
func (specs Specs) names(keep func(*Spec) bool) (names []string) {
	for _, spec := range specs {
		if keep(spec) {
			names = append(names, spec.Name)
		}
	}
	return names
}

// nearest returns the word that can start a directive and is most like word, and how
// many edits away it is.
func (specs Specs) nearest(word string) (name string, edits int) {
	all := specs.names(func(*Spec) bool { return true })
	return spell.Nearest(word, append(all, finding.AllowCheck))
}

// A Directive is the meaning of a comment: terms to assert, or checks to allow.
// It has no terms where the comment is only prose that mentions gcgate.
type Directive struct {
	Terms []policy.Term
	Allow bool
}

// ParseDirective reads a comment that package source took for a directive.
//
// A directive that is passed over is a silent pass, so anything that looks like an attempt
// at one is either accepted or an error. Only what is clearly a sentence is ignored.
func (specs Specs) ParseDirective(d source.Directive) (Directive, error) {
	switch {
	case d.Gcassert:
		return parseGcassert(d)
	case d.AfterProse:
		return specs.parseAfterProse(d)
	case d.Misspelt != "":
		// Only the names of checks after a marker such as //gcgtae: show that it was meant for gcgate.
		if _, err := specs.ParseDirective(source.Directive{Text: d.Text, Target: source.TargetFunc}); err == nil {
			return Directive{}, fmt.Errorf("//%s%s is not a directive: did you mean //gcgate:%[2]s?", d.Misspelt, d.Text)
		}
		return Directive{}, nil
	}
	text := closeUp.Replace(strings.Join(strings.Fields(d.Text), " "))
	first, rest, _ := strings.Cut(text, " ")
	switch {
	case d.Loose && specs.isProse(first, rest):
		return Directive{}, nil
	case d.Target == source.TargetNone, d.Target == source.TargetVariable && !strings.EqualFold(first, finding.AllowCheck):
		return Directive{}, fmt.Errorf("//gcgate:%s is misplaced: put it in a function's doc comment, or directly above or after a statement", first)
	case strings.EqualFold(first, finding.AllowCheck) && d.Target != source.TargetMethod:
		return specs.parseAllow(rest)
	}
	// What follows a second comment marker is a remark.
	text, _, _ = strings.Cut(text, " //")
	var parsed Directive
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ' ' }) {
		term, err := specs.parseTerm(word, d.Line)
		if err != nil {
			return Directive{}, err
		}
		if err := specs.checkPlace(specs.Named(term.Check), d); err != nil {
			return Directive{}, err
		}
		parsed.Terms = append(parsed.Terms, term)
	}
	if len(parsed.Terms) == 0 {
		return Directive{}, errors.New("the directive names no check")
	}
	return parsed, nil
}

// closeUp removes the spaces around "=" and ",".
var closeUp = strings.NewReplacer(" = ", "=", " , ", ",", " =", "=", "= ", "=", ", ", ",", " ,", ",")

// checkPlace returns an error if a check cannot be asserted where d stands.
func (specs Specs) checkPlace(spec *Spec, d source.Directive) error {
	fitsClosure := d.Closure != nil && spec.OnClosures
	if d.Target == source.TargetStatement && !spec.OnStatements && !fitsClosure {
		return fmt.Errorf("%s judges a whole function, and this directive is on a statement", spec.Name)
	}
	if d.Target == source.TargetMethod && !spec.OnMethods {
		others := specs.names(func(other *Spec) bool { return other.OnMethods })
		return fmt.Errorf("%s cannot be asserted of an interface's method: only %s can", spec.Name, strings.Join(others, " and "))
	}
	return nil
}

// parseAfterProse reads a directive that follows other text in its comment:
//
//	x := s[i] // fast path //gcgate:nobound
//	// A function with //gcgate:nobounds has no check left.
//
// The first is a slip, and an error. The second is the rest of a sentence, and is ignored.
func (specs Specs) parseAfterProse(d source.Directive) (Directive, error) {
	d.AfterProse = false
	parsed, err := specs.ParseDirective(d)
	if err != nil && (d.Target == source.TargetNone || d.Target == source.TargetVariable || !isWordList(d.Text)) {
		return Directive{}, nil
	}
	return parsed, err
}

// isWordList reports whether text has the form of a directive, as "a, b" and "a=1" have.
// A word in capitals is a placeholder in some documentation.
func isWordList(text string) bool {
	text, _, _ = strings.Cut(text, " //")
	// A value can hold any character but a space.
	if name, value, ok := strings.Cut(text, "="); ok && !strings.Contains(value, " ") {
		text = name
	}
	if text == strings.ToUpper(text) || strings.HasSuffix(text, ",") || strings.EqualFold(text, finding.AllowCheck) {
		return false
	}
	return !strings.ContainsFunc(strings.ReplaceAll(text, ", ", ","), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_,=", c)
	})
}

// isProse recognises a sentence that happens to start with the tool's name, such as
// "// gcgate: a tool for gates". Its first word is nothing like the name of a check.
func (specs Specs) isProse(first, rest string) bool {
	first, _, _ = strings.Cut(first, ",")
	first, _, _ = strings.Cut(first, "=")
	_, edits := specs.nearest(first)
	return edits > 2 && (rest != "" || first == "")
}

// lookUp is Named, with an error that suggests a name.
func (specs Specs) lookUp(name string) (*Spec, error) {
	if spec := specs.Named(name); spec != nil {
		return spec, nil
	}
	nearest, _ := specs.nearest(name)
	if strings.EqualFold(name, "bce") {
		nearest = nobounds
	}
	return nil, fmt.Errorf("unknown check %q in a directive: did you mean %q?", name, nearest)
}

// parseTerm reads "check" or "check=value", which stands on the given line.
func (specs Specs) parseTerm(word string, line int) (policy.Term, error) {
	name, value, hasValue := strings.Cut(word, "=")
	spec, err := specs.lookUp(name)
	if err != nil {
		return policy.Term{}, err
	}
	t := policy.Term{Check: spec.Name, Line: line}
	switch {
	case spec.Argument == policy.NoArgument && hasValue:
		return t, fmt.Errorf("%s takes no value", spec.Name)
	case spec.Argument == policy.NoArgument:
		return t, nil
	case value == "":
		return t, fmt.Errorf("%s needs a value, as in %[1]s=VALUE", spec.Name)
	case spec.Argument == policy.GlobsArgument:
		g, err := policy.NewGlob(value, line)
		t.Globs = []policy.Glob{g}
		return t, err
	case spec.Argument == policy.RegexpsArgument:
		re, err := regexp.Compile(value)
		t.Regexps = []*regexp.Regexp{re}
		return t, err
	}
	t.Limit, err = strconv.Atoi(value)
	if err != nil || t.Limit < 0 {
		return t, fmt.Errorf("%s must be a whole number that is not negative", spec.Name)
	}
	return t, nil
}

// parseAllow reads what follows the word allow, as in "noalloc,nocall only on a cache miss".
func (specs Specs) parseAllow(text string) (Directive, error) {
	names, reason, _ := strings.Cut(text, " ")
	if names == "" {
		return Directive{}, errors.New("allow needs a check and a reason: //gcgate:allow CHECK reason")
	}
	parsed := Directive{Allow: true}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, ":"), ",") {
		spec, err := specs.lookUp(name)
		if err != nil {
			return Directive{}, err
		}
		parsed.Terms = append(parsed.Terms, policy.Term{Check: spec.Name})
	}
	if strings.Trim(reason, "/-: ") == "" {
		return Directive{}, fmt.Errorf("allow needs a reason: //gcgate:allow %s reason", names)
	}
	return parsed, nil
}

// gcassertChecks has the check that each of gcassert's directives stands for.
var gcassertChecks = map[string]string{"bce": nobounds, "inline": inline, "noescape": noescape}

// parseGcassert reads a directive of gcassert, which lists its checks: "inline,bce".
func parseGcassert(d source.Directive) (Directive, error) {
	var parsed Directive
	for word := range strings.FieldsFuncSeq(strings.ToLower(d.Text), func(c rune) bool { return c == ',' }) {
		check, known := gcassertChecks[word]
		if !known {
			nearest, _ := spell.Nearest(word, slices.Sorted(maps.Keys(gcassertChecks)))
			return Directive{}, fmt.Errorf("unknown gcassert directive %q: did you mean %q?", word, nearest)
		}
		parsed.Terms = append(parsed.Terms, policy.Term{Check: check})
	}
	if len(parsed.Terms) == 0 {
		return Directive{}, errors.New("the gcassert directive names no check")
	}
	if d.Target == source.TargetNone {
		return Directive{}, fmt.Errorf("the gcassert directive %q is misplaced: it is attached to nothing in a function", d.Text)
	}
	return parsed, nil
}
