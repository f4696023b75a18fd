package baseline

import (
	"cmp"
	"fmt"
	"go/build/constraint"
	"go/version"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/textfile"
	"github.com/gcgate/gcgate/policy"
)

// This file reads and writes the text of a baseline. A line is one of these:
//
//	schema 3
//	go1.27 linux/amd64 clean
//	go1.27 linux/amd64 x/p F nobounds 2 loop `s[i]` via `at: s[i]` when `amd64`
//	go1.27 linux/amd64 x/p F noalloc 1 always `q.Grow(n)` calls `x/q Grow`
//	go1.27 linux/amd64 x/q Grow noalloc/callee 1 always `Grow: Keep = make([]int, n)`
//	go1.27 linux/amd64 x/p F noalloc/unproven 1
//	go1.27 linux/amd64 x/p G nobounds
//		1 loop `s[i]`
//
// An entry has a target, a key, a count and a site. One with no site is from schema 1.
// Several entries of one key stand below a line with that key, which makes a large file a third smaller.
// Schema 3 only added that, and calls and callees, so the lines of the earlier schemas mean what they did.

const (
	schema = 3
	header = "# Findings that gcgate lets pass. Anything worse fails.\n" +
		"# Columns: Go release, target, package, function, check, count, frequency, code.\n"
)

// The marks that can follow the name of a check.
const (
	unprovenMark = "/unproven"
	testMark     = "/test"
	calleeMark   = "/callee"
)

// File returns where the baseline of p is kept: beside the policy, under its name.
func File(p *policy.Policy) string {
	name := filepath.Base(cmp.Or(p.File, policy.FileName))
	return filepath.Join(p.Dir, strings.TrimSuffix(name, ".toml")+".baseline")
}

func (k Key) String() string {
	text := k.Package + " " + k.Name + " " + k.Check
	if k.Unproven {
		text += unprovenMark
	}
	if k.Test {
		text += testMark
	}
	return text
}

// format returns the end of the line for s. callee is the name of s.Callee in the file.
func (s Site) format(callee string) string {
	if s.Unknown {
		return ""
	}
	text := s.Frequency.String() + " " + quote(s.Text)
	if s.Via != "" {
		text += " via " + quote(s.Via)
	}
	if callee != "" {
		text += " calls " + quote(callee)
	}
	if s.When != "" {
		text += " when " + quote(s.When)
	}
	return text
}

// quote uses escapes only where the text needs them.
func quote(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return fmt.Sprintf("%#q", text)
}

// Format returns the text of the file. It is sorted, so that git can merge it.
func (b Baseline) Format() []byte {
	byKey := map[string][]string{}
	for target, section := range b.Targets {
		if len(section) == 0 {
			byKey[target.String()] = []string{"clean"}
		}
		for line, count := range section.Lines() {
			key := target.String() + " " + line.Key
			byKey[key] = append(byKey[key], strings.TrimSpace(strconv.Itoa(count)+" "+line.Site))
		}
	}
	text := fmt.Appendf(nil, "%sschema %d\n", header, schema)
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		entries, separator := byKey[key], " "
		if len(entries) > 1 {
			separator = "\n\t"
		}
		slices.Sort(entries)
		text = append(text, key+separator+strings.Join(entries, separator)+"\n"...)
	}
	return text
}

// FormatReadable is Format for a file that is to be written. It fails if Parse could not read the text.
func (b Baseline) FormatReadable(name string) ([]byte, error) {
	text := b.Format()
	if _, err := Parse(name, text, func(string) bool { return true }); err != nil {
		return nil, fmt.Errorf("the baseline is not written, since it could not be read again (%w): select fewer functions, or give folders policies of their own", err)
	}
	return text, nil
}

// A parser is the state of Parse.
type parser struct {
	Baseline
	isCheck func(string) bool
	schema  int
	// callees is by the name in the file. One that has no lines excuses nothing.
	callees map[calleeName]*Callee
	// heading is the target and the key of the lines that start with their count.
	heading []string
	// counts has the lines so far.
	counts map[parsedLine]int
}

type calleeName struct {
	target Target
	fn     Func
	check  string
}

type parsedLine struct {
	target   Target
	key      Key
	isCallee bool
	site     Site
}

// Parse reads the text of the baseline file name, in any schema.
func Parse(name string, data []byte, isCheck func(name string) bool) (Baseline, error) {
	data, err := textfile.Clean(name, data)
	if err != nil {
		return Baseline{}, err
	}
	p := &parser{Baseline: Baseline{Targets: map[Target]Section{}, Counts: true}, isCheck: isCheck, callees: map[calleeName]*Callee{}, counts: map[parsedLine]int{}}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		words, err := split(line)
		if err == nil && len(words) > 0 {
			err = p.parseLine(words)
		}
		if err != nil {
			return Baseline{}, textfile.Errorf(name, number, "%v", err)
		}
	}
	return p.Baseline, nil
}

// split returns the words before any comment. A quoted one keeps its quotes.
func split(line string) (words []string, err error) {
	for line = strings.TrimSpace(line); line != "" && line[0] != '#'; {
		word := line
		if line[0] == '`' || line[0] == '"' {
			word, err = strconv.QuotedPrefix(line)
			if err != nil {
				return nil, fmt.Errorf("the quotes of %s do not close", line)
			}
		} else if end := strings.IndexFunc(line, func(r rune) bool { return r == '#' || unicode.IsSpace(r) }); end >= 0 {
			word = line[:end]
		}
		words = append(words, word)
		line = strings.TrimSpace(line[len(word):])
	}
	return words, nil
}

// parseLine adds one line: the schema, the mark of a clean target, a heading or an entry.
func (p *parser) parseLine(words []string) error {
	if len(words) == 2 && strings.EqualFold(words[0], "schema") {
		if n, err := strconv.Atoi(words[1]); err == nil && (n < 1 || n > schema) {
			return fmt.Errorf("the baseline has schema %d, and this gcgate reads up to schema %d: upgrade gcgate", n, schema)
		} else if err == nil {
			p.Counts, p.schema = p.Counts && n == 1, n
			return nil
		}
	}
	const columns = 6
	switch {
	case unicode.IsDigit(rune(words[0][0])):
		words = slices.Concat(p.heading, words)
	case len(words) == columns-1 && p.schema >= 3:
		p.heading = words
		return nil
	default:
		p.heading = nil
	}
	malformed := func() error {
		return fmt.Errorf("want a Go release, a target, a package, a function, a check, a count, a frequency and quoted code, not %q", strings.Join(words, " "))
	}
	isClean := len(words) == 3 && strings.EqualFold(words[2], "clean") && version.IsValid(strings.ToLower(words[0]))
	if len(words) < columns && !isClean {
		return malformed()
	}
	target := Target{strings.ToLower(words[0]), strings.ToLower(words[1])}
	if p.Targets[target] == nil {
		p.Targets[target] = Section{}
	}
	if isClean {
		return nil
	}
	count, err := strconv.Atoi(words[columns-1])
	site, callee, ok := parseSite(words[columns:])
	key := Key{Func: Func{words[2], words[3]}}
	check, isCallee := strings.CutSuffix(strings.ToLower(words[4]), calleeMark)
	check, key.Test = strings.CutSuffix(check, testMark)
	key.Check, key.Unproven = strings.CutSuffix(check, unprovenMark)
	if err != nil || count < 0 || !ok || isCallee && site.Unknown {
		return malformed()
	} else if !p.isCheck(key.Check) {
		return fmt.Errorf("unknown check %q", words[4])
	}
	// A callee in the package of its caller goes by its name alone.
	if named := append([]string{key.Package}, strings.Fields(callee)...); len(named) > 1 {
		site.Callee = p.callee(calleeName{target, Func{named[len(named)-2], named[len(named)-1]}, key.Check})
	}
	return p.add(parsedLine{target, key, isCallee, site}, count)
}

// add adds an entry, or a step of a callee. A line that a merge has repeated counts once.
func (p *parser) add(line parsedLine, count int) error {
	key, section := line.key, p.Targets[line.target]
	if old, seen := p.counts[line]; seen && old != count {
		return fmt.Errorf("%s of %s is counted twice, as %d and %d: keep one line", key.Check, key.Name, old, count)
	} else if seen || count == 0 {
		return nil
	}
	p.counts[line] = count
	p.Counts = p.Counts && line.site.Unknown
	if line.isCallee {
		c := p.callee(calleeName{line.target, key.Func, key.Check})
		c.steps = append(c.steps, step{Site: line.site, count: count, unproven: key.Unproven})
		return nil
	}
	if section[key] == nil {
		section[key] = Entries{}
	}
	section[key][line.site] = count
	return nil
}

// callee returns the callee of that name, whose lines may be yet to come.
func (p *parser) callee(name calleeName) *Callee {
	if p.callees[name] == nil {
		withoutNumber, _, _ := strings.Cut(name.fn.Name, variantMark)
		p.callees[name] = &Callee{Func: Func{name.fn.Package, withoutNumber}, check: name.check}
	}
	return p.callees[name]
}

// parseSite reads pairs of a word and a quoted text. The first word is the frequency.
func parseSite(words []string) (s Site, callee string, ok bool) {
	if len(words) == 0 {
		return Site{Unknown: true}, "", true
	}
	for s.Frequency <= program.Loop && !strings.EqualFold(words[0], s.Frequency.String()) {
		s.Frequency++
	}
	if s.Frequency > program.Loop || len(words)%2 != 0 {
		return s, callee, false
	}
	for i := 0; i < len(words); i += 2 {
		text, err := strconv.Unquote(words[i+1])
		switch word := strings.ToLower(words[i]); {
		case err != nil:
			return s, callee, false
		case i == 0:
			s.Text = text
		case word == "via":
			s.Via = text
		case word == "calls":
			callee = text
		case word == "when":
			expr, err := constraint.Parse("//go:build " + text)
			if err != nil {
				return s, callee, false
			}
			s.When = expr.String()
		default:
			return s, callee, false
		}
	}
	return s, callee, true
}
