package policy

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/internal/textfile"
)

// maxPolicySize is low because TOML takes a hundred times its size to parse.
const maxPolicySize = 2 << 20

// Parse reads the text of the policy file name, whose rules may use checks. It
// reports all the errors that it finds, up to a limit. The caller sets Dir, and the functions of each Hot.
func Parse(name string, data []byte, checks []Check) (*Policy, error) {
	if len(data) > maxPolicySize {
		return nil, textfile.Errorf(name, 0, "larger than the limit of %d MiB", maxPolicySize>>20)
	}
	data, err := textfile.Clean(name, data)
	if err != nil {
		return nil, err
	}
	root, err := readTOML(name, data)
	if err != nil {
		return nil, err
	}
	d := &decoder{file: name, checks: checks}
	p := &Policy{File: name}
	for _, v := range root.items {
		switch {
		case slices.Contains(RuleKeys(checks), strings.ToLower(v.key)):
			d.fail(v, "%s stands outside a rule: put a [[rule]] line above it", v.key)
		case !strings.EqualFold(v.key, "rule"):
			d.unknown(v, "key", v.key, []string{"rule"})
		case v.kind != unstable.Array:
			d.fail(v, "a rule starts with [[rule]], in double brackets")
		default:
			for _, item := range v.items {
				p.Rules = append(p.Rules, d.rule(item))
			}
		}
	}
	return p, errors.Join(d.errs...)
}

// RuleKeys returns the keys that a rule can have.
func RuleKeys(checks []Check) []string {
	keys := []string{"name", "packages", "funcs", "exclude", "require", "level", "when", "in", "deep", "trust", "hot"}
	for _, c := range checks {
		if c.Argument != NoArgument {
			keys = append(keys, c.Name)
		}
	}
	return keys
}

// A decoder turns TOML values into rules. It goes on after an error, so that one run reports them all.
type decoder struct {
	file   string
	checks []Check
	errs   []error
	// regexpSize counts towards maxRegexpSize.
	regexpSize int
}

func (d *decoder) fail(v *value, format string, args ...any) {
	const maxErrors = 20
	if len(d.errs) < maxErrors {
		d.errs = append(d.errs, textfile.Errorf(d.file, v.line, format, args...))
	}
}

// check returns the check of that name in any letter case, or nil.
func (d *decoder) check(name string) *Check {
	if i := slices.IndexFunc(d.checks, func(c Check) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) }); i >= 0 {
		return &d.checks[i]
	}
	return nil
}

// unknown reports a word that is not among the known ones, and suggests the nearest.
func (d *decoder) unknown(v *value, what, word string, known []string) {
	nearest, edits := spell.Nearest(word, known)
	if edits > len(nearest) && len(known) == 2 {
		d.fail(v, "unknown %s %q: write %q or %q", what, word, known[0], known[1])
		return
	}
	d.fail(v, "unknown %s %q: did you mean %q?", what, word, nearest)
}

// rule reads one [[rule]] table, and checks that its keys make sense together.
func (d *decoder) rule(table *value) *Rule {
	r := &Rule{Line: table.line, Level: Error}
	if table.kind != unstable.Table {
		d.fail(table, "a rule must be a table")
		return r
	}
	errsBefore := len(d.errs)
	var seen []string
	for _, v := range table.items {
		key := strings.ToLower(v.key)
		if slices.Contains(seen, key) {
			d.fail(v, "the rule has %s twice", key)
		}
		seen = append(seen, key)
		d.ruleKey(r, key, v)
	}
	if r.Packages == nil && r.Hot != nil {
		r.Packages = []Pattern{{Text: "./...", Line: r.Hot.Line, Relative: true}}
	}
	if len(d.errs) > errsBefore {
		return r // What is missing now may be only a result of those errors.
	}
	switch {
	case len(r.Terms) == 0:
		d.fail(table, `the rule has no check: add one, such as require = ["inline"]`)
	case r.Packages == nil:
		d.fail(table, `the rule names no packages: add packages = ["./..."]`)
	case r.InLoops && !slices.ContainsFunc(r.Terms, func(t Term) bool { return d.check(t.Check).OnStatements }):
		d.fail(table, `in = "loops" has no effect on %s, which judges whole functions`, r.Terms[0].Check)
	case r.Deep && !slices.ContainsFunc(r.Terms, func(t Term) bool { return d.check(t.Check).Deep }):
		d.fail(table, "deep = true has no effect on %s, which is not a check of the sites in a callee", r.Terms[0].Check)
	}
	return r
}

func (d *decoder) ruleKey(r *Rule, key string, v *value) {
	switch key {
	case "name":
		r.Name = d.string(v)
	case "packages":
		r.Packages = parseEach(d, v, NewPattern)
	case "funcs":
		r.Funcs = parseEach(d, v, NewGlob)
	case "exclude":
		r.Exclude = parseEach(d, v, NewGlob)
	case "trust":
		r.Trust = parseEach(d, v, NewGlob)
	case "require":
		d.require(r, v)
	case "level":
		r.Level = Level(d.oneOf(v, string(Error), string(Warning)))
	case "in":
		r.InLoops = d.oneOf(v, "loops") == "loops"
	case "deep":
		r.Deep = d.bool(v)
	case "when":
		var err error
		r.When, err = parseWhen(d.string(v))
		if err != nil && v.kind == unstable.String {
			d.fail(v, "when = %q: %v", v.text, err)
		}
	case "hot":
		r.Hot = d.hot(v)
	default:
		switch c := d.check(key); {
		case c == nil:
			d.unknown(v, "key", v.key, RuleKeys(d.checks))
		case c.Argument == NoArgument:
			d.fail(v, "%s is not a key: write require = [%q]", v.key, c.Name)
		default:
			r.Terms = append(r.Terms, d.term(c, v))
		}
	}
}

// require reads the list of checks that take no argument. A repeated one counts once.
func (d *decoder) require(r *Rule, list *value) {
	for _, v := range d.list(list) {
		c := d.check(d.string(v))
		switch {
		case v.kind != unstable.String:
			// d.string has reported it.
		case c == nil:
			var names []string
			for _, c := range d.checks {
				names = append(names, c.Name)
			}
			d.unknown(v, "check", v.text, names)
		case c.Argument != NoArgument:
			d.fail(v, "%s takes a value: write it as a key of the rule, not in require", c.Name)
		case !slices.ContainsFunc(r.Terms, func(t Term) bool { return t.Check == c.Name }):
			r.Terms = append(r.Terms, Term{Check: c.Name, Line: v.line})
		}
	}
}

// term reads the argument of a check, such as the 60 of max_cost = 60.
func (d *decoder) term(c *Check, v *value) Term {
	t := Term{Check: c.Name, Line: v.line}
	switch c.Argument {
	case LimitArgument:
		limit, err := strconv.ParseInt(v.text, 0, 32)
		if v.kind != unstable.Integer || err != nil || limit < 0 {
			d.fail(v, "%s must be a whole number that is not negative, without quotes", c.Name)
		}
		t.Limit = int(limit)
	case GlobsArgument:
		t.Globs = parseEach(d, v, NewGlob)
	case RegexpsArgument:
		t.Regexps = parseEach(d, v, d.regexp)
	case NoArgument:
	}
	return t
}

// maxRegexpSize bounds the instructions of all the regexps of a policy. A few
// bytes such as "a{1000}" compile to a thousand.
const maxRegexpSize = 100_000

// regexp compiles a regexp, once it is known to fit in what is left of maxRegexpSize.
func (d *decoder) regexp(text string, _ int) (*regexp.Regexp, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errControl
	}
	if d.regexpSize <= maxRegexpSize {
		parsed, err := syntax.Parse(text, syntax.Perl)
		if err != nil {
			return nil, err
		}
		program, err := syntax.Compile(parsed.Simplify())
		if err != nil {
			return nil, err
		}
		d.regexpSize += len(program.Inst)
	}
	if d.regexpSize > maxRegexpSize {
		return nil, fmt.Errorf("the policy's regexps compile to more than the limit of %d instructions", maxRegexpSize)
	}
	return regexp.Compile(text)
}

// DefaultHotPercent is the share of a profile that hot selects unless told otherwise.
const DefaultHotPercent = 80

// hot reads a table such as { profile = "default.pgo", percent = 80 }.
func (d *decoder) hot(table *value) *Hot {
	hot := &Hot{Percent: DefaultHotPercent, Line: table.line}
	if table.kind == unstable.Table {
		for _, v := range table.items {
			switch strings.ToLower(v.key) {
			case "profile":
				hot.Profile = strings.ReplaceAll(d.string(v), `\`, "/")
			case "percent":
				hot.Percent, _ = strconv.ParseFloat(v.text, 64) // An error leaves a value that is out of range.
				if valid := hot.Percent > 0 && hot.Percent <= 100; !valid || v.kind == unstable.String {
					d.fail(v, "percent must be a number above 0 and at most 100")
				}
			default:
				d.unknown(v, "key", v.key, []string{"profile", "percent"})
			}
		}
	}
	if hot.Profile == "" {
		d.fail(table, `hot needs a profile: hot = { profile = "default.pgo", percent = 80 }`)
	}
	return hot
}

func (d *decoder) string(v *value) string {
	if v.kind != unstable.String {
		d.fail(v, "%s must be a string in quotes", describe(v))
	}
	return v.text
}

func (d *decoder) bool(v *value) bool {
	if v.kind != unstable.Bool {
		d.fail(v, "%s must be true or false, with no quotes", describe(v))
	}
	return v.text == "true"
}

func describe(v *value) string {
	if v.key == "" {
		return "each item of the list"
	}
	return v.key
}

// oneOf reads a string that must be one of words, in any letter case.
func (d *decoder) oneOf(v *value, words ...string) string {
	word := strings.ToLower(strings.TrimSpace(d.string(v)))
	if !slices.Contains(words, word) && v.kind == unstable.String {
		d.unknown(v, "value of "+v.key, v.text, words)
	}
	return word
}

// list returns the items of a list. A single value counts as a list of one.
func (d *decoder) list(v *value) []*value {
	if v.kind != unstable.Array {
		return []*value{v}
	}
	// An empty selection would check nothing, or with funcs everything.
	if key := strings.ToLower(v.key); len(v.items) == 0 && key != "exclude" && key != "trust" && key != "require" {
		d.fail(v, "%s is empty", v.key)
	}
	return v.items
}

// parseEach parses each string of a list, and reports the errors on their own lines.
func parseEach[T any](d *decoder, list *value, parse func(text string, line int) (T, error)) []T {
	var items []T
	for _, v := range d.list(list) {
		item, err := parse(d.string(v), v.line)
		if err != nil && v.kind == unstable.String {
			d.fail(v, "%s has %q: %v", list.key, v.text, err)
		}
		items = append(items, item)
	}
	return items
}
