package check

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
)

// A directive is the meaning of a comment: terms to assert, or to excuse.
type directive struct {
	terms []policy.Term
	allow bool
}

func parseDirective(d source.Directive) (directive, error) {
	if d.Gcassert {
		return parseGcassert(d)
	}
	if d.AfterProse {
		d.AfterProse = false
		parsed, err := parseDirective(d)
		// One bare word is a slip. More than that is the rest of a sentence.
		if err != nil && (d.Target == source.TargetNone || !isWordList(d.Text)) {
			return directive{}, nil
		}
		return parsed, err
	}
	if d.Misspelt != "" {
		// Only the names of checks after it show that it was meant for gcgate.
		if _, err := parseDirective(source.Directive{Text: d.Text, Target: source.TargetFunc}); err == nil {
			return directive{}, fmt.Errorf("//%s%s is not a directive: did you mean //gcgate:%[2]s?", d.Misspelt, d.Text)
		}
		return directive{}, nil
	}
	text := strings.NewReplacer(" = ", "=", " , ", ",", " =", "=", "= ", "=", ", ", ",", " ,", ",").Replace(strings.Join(strings.Fields(d.Text), " "))
	first, rest, _ := strings.Cut(text, " ")
	if d.Loose && isProse(first, rest) {
		return directive{}, nil
	}
	if d.Target == source.TargetNone {
		return directive{}, fmt.Errorf("//gcgate:%s is misplaced: put it in a function's doc comment, or directly above or after a statement", first)
	}
	if strings.EqualFold(first, finding.AllowCheck) && d.Target != source.TargetMethod {
		return parseAllow(rest)
	}
	text, _, _ = strings.Cut(text, " //")
	var parsed directive
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ' ' }) {
		term, err := parseTerm(word)
		if err != nil {
			return parsed, err
		}
		if c := Named(term.Check); d.Target == source.TargetStatement && !c.OnStatements && (d.Closure == nil || !c.onClosures) {
			return parsed, fmt.Errorf("%s judges a whole function, and this directive is on a statement", term.Check)
		}
		if d.Target == source.TargetMethod && !Named(term.Check).onMethods {
			return parsed, fmt.Errorf("%s cannot be asserted of an interface's method: only %s and %s can", term.Check, noalloc, nogarbage)
		}
		parsed.terms = append(parsed.terms, term)
	}
	if len(parsed.terms) == 0 {
		return parsed, errors.New("the directive names no check")
	}
	return parsed, nil
}

func isWordList(text string) bool {
	text, _, _ = strings.Cut(text, " //")
	// A value can hold any character but a space.
	if name, value, ok := strings.Cut(text, "="); ok && !strings.Contains(value, " ") {
		text = name
	}
	return text != "" && !strings.HasSuffix(text, ",") && !strings.EqualFold(text, finding.AllowCheck) && text != strings.ToUpper(text) &&
		!strings.ContainsFunc(strings.ReplaceAll(text, ", ", ","), func(c rune) bool {
			return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_,=", c)
		})
}

// isProse recognises a sentence that happens to start with the tool's name.
func isProse(first, rest string) bool {
	first, _, _ = strings.Cut(first, ",")
	first, _, _ = strings.Cut(first, "=")
	_, edits := spell.Nearest(first, append(names(), finding.AllowCheck))
	return edits > 2 && (rest != "" || first == "")
}

func directiveCheck(name string) (*Check, error) {
	if c := Named(name); c != nil {
		return c, nil
	}
	nearest, _ := spell.Nearest(name, append(names(), finding.AllowCheck))
	if strings.EqualFold(name, "bce") {
		nearest = nobounds
	}
	return nil, fmt.Errorf("unknown check %q in a directive: did you mean %q?", name, nearest)
}

func parseTerm(word string) (policy.Term, error) {
	name, argument, given := strings.Cut(word, "=")
	c, err := directiveCheck(name)
	if err != nil {
		return policy.Term{}, err
	}
	if wanted := c.Argument != policy.NoArgument; given != wanted || wanted && argument == "" {
		if wanted {
			return policy.Term{}, fmt.Errorf("%s needs a value, as in %s=VALUE", c.Name, c.Name)
		}
		return policy.Term{}, fmt.Errorf("%s takes no value", c.Name)
	}
	t := policy.Term{Check: c.Name}
	switch c.Argument {
	case policy.LimitArgument:
		if t.Limit, err = strconv.Atoi(argument); err != nil || t.Limit < 0 {
			err = fmt.Errorf("%s must be a whole number that is not negative", c.Name)
		}
	case policy.GlobsArgument:
		t.Globs = make([]policy.Glob, 1)
		t.Globs[0], err = policy.NewGlob(argument, 0)
	case policy.RegexpsArgument:
		t.Regexps = make([]*regexp.Regexp, 1)
		t.Regexps[0], err = regexp.Compile(argument)
	case policy.NoArgument:
	}
	return t, err
}

func parseAllow(text string) (directive, error) {
	names, reason, _ := strings.Cut(text, " ")
	parsed := directive{allow: true}
	if names == "" {
		return parsed, errors.New("allow needs a check and a reason: //gcgate:allow CHECK reason")
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, ":"), ",") {
		c, err := directiveCheck(name)
		if err != nil {
			return parsed, err
		}
		parsed.terms = append(parsed.terms, policy.Term{Check: c.Name})
	}
	if strings.Trim(reason, "/-: ") == "" {
		return parsed, fmt.Errorf("allow needs a reason: //gcgate:allow %s reason", names)
	}
	return parsed, nil
}

func parseGcassert(d source.Directive) (directive, error) {
	var parsed directive
	for word := range strings.FieldsFuncSeq(strings.ToLower(d.Text), func(c rune) bool { return c == ',' }) {
		switch word {
		case "bce":
			word = nobounds
		case inline, noescape:
		default:
			nearest, _ := spell.Nearest(word, []string{"bce", inline, noescape})
			return parsed, fmt.Errorf("unknown gcassert directive %q: did you mean %q?", word, nearest)
		}
		parsed.terms = append(parsed.terms, policy.Term{Check: word})
	}
	if len(parsed.terms) == 0 {
		return parsed, errors.New("the gcassert directive names no check")
	}
	if d.Target == source.TargetNone {
		return parsed, fmt.Errorf("the gcassert directive %q is misplaced: it is attached to nothing in a function", d.Text)
	}
	return parsed, nil
}
