package baseline

import (
	"cmp"
	"fmt"
	"go/build/constraint"
	"go/version"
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
//	schema 2
//	go1.27 linux/amd64 clean
//	go1.27 linux/amd64 x/p F nobounds 2 loop `s[i]` via `at: s[i]` when `amd64`
//	go1.27 linux/amd64 x/p F noalloc/unproven 1
//
// An entry has a target, a key, a count and a site. One with no site is from schema 1.

const (
	schema = 2
	header = "# Findings that gcgate lets pass. Anything worse fails.\n" +
		"# Columns: Go release, target, package, function, check, count, frequency, code.\n"
)

// The marks that can follow the name of a check.
const (
	unprovenMark = "/unproven"
	testMark     = "/test"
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

func (s Site) String() string {
	if s.Unknown {
		return ""
	}
	text := fmt.Sprintf("%s %s", s.Frequency, quote(s.Text))
	if s.Via != "" {
		text += " via " + quote(s.Via)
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

// Format returns the text of the file: sorted lines that stand alone, so that git can merge them.
func (b Baseline) Format() []byte {
	var lines []string
	for target, section := range b.Targets {
		if len(section) == 0 {
			lines = append(lines, fmt.Sprintf("%s clean\n", target))
		}
		for key, entries := range section {
			for site, count := range entries {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %d %s", target, key, count, site))+"\n")
			}
		}
	}
	slices.Sort(lines)
	return fmt.Appendf(nil, "%sschema %d\n%s", header, schema, strings.Join(lines, ""))
}

// Parse reads the text of the baseline file name, in either schema.
func Parse(name string, data []byte, isCheck func(name string) bool) (Baseline, error) {
	data, err := textfile.Clean(name, data)
	if err != nil {
		return Baseline{}, err
	}
	b, number := Baseline{Targets: map[Target]Section{}, Counts: true}, 0
	for line := range strings.Lines(string(data)) {
		number++
		words, err := split(line)
		if err == nil && len(words) > 0 {
			err = b.parseLine(words, isCheck)
		}
		if err != nil {
			return Baseline{}, textfile.Errorf(name, number, "%v", err)
		}
	}
	return b, nil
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

// parseLine adds one line to b: the schema, the mark of a clean target, or an entry.
func (b *Baseline) parseLine(words []string, isCheck func(string) bool) error {
	if len(words) == 2 && strings.EqualFold(words[0], "schema") {
		if n, err := strconv.Atoi(words[1]); err == nil && (n < 1 || n > schema) {
			return fmt.Errorf("the baseline has schema %d, and this gcgate reads up to schema %d: upgrade gcgate", n, schema)
		} else if err == nil {
			b.Counts = b.Counts && n == 1
			return nil
		}
	}
	const columns = 6
	malformed := fmt.Errorf("want a Go release, a target, a package, a function, a check, a count, a frequency and quoted code, not %q", strings.Join(words, " "))
	isClean := len(words) == 3 && strings.EqualFold(words[2], "clean") && version.IsValid(strings.ToLower(words[0]))
	if len(words) < columns && !isClean {
		return malformed
	}
	target := Target{strings.ToLower(words[0]), strings.ToLower(words[1])}
	if b.Targets[target] == nil {
		b.Targets[target] = Section{}
	}
	if isClean {
		return nil
	}
	count, err := strconv.Atoi(words[columns-1])
	site, ok := parseSite(words[columns:])
	if err != nil || count < 0 || !ok {
		return malformed
	}
	key := Key{Func: Func{words[2], words[3]}}
	key.Check, key.Test = strings.CutSuffix(strings.ToLower(words[4]), testMark)
	key.Check, key.Unproven = strings.CutSuffix(key.Check, unprovenMark)
	if !isCheck(key.Check) {
		return fmt.Errorf("unknown check %q", words[4])
	}
	section := b.Targets[target]
	if old, seen := section[key][site]; seen && old != count {
		return fmt.Errorf("%s of %s is counted twice, as %d and %d: keep one line", key.Check, key.Name, old, count)
	} else if count == 0 {
		return nil
	}
	if section[key] == nil {
		section[key] = Entries{}
	}
	section[key][site] = count
	b.Counts = b.Counts && site.Unknown
	return nil
}

// parseSite reads pairs of a word and a quoted text. The first word is the frequency.
func parseSite(words []string) (s Site, ok bool) {
	if len(words) == 0 {
		return Site{Unknown: true}, true
	}
	for s.Frequency <= program.Loop && !strings.EqualFold(words[0], s.Frequency.String()) {
		s.Frequency++
	}
	if s.Frequency > program.Loop || len(words)%2 != 0 {
		return s, false
	}
	for i := 0; i < len(words); i += 2 {
		text, err := strconv.Unquote(words[i+1])
		switch word := strings.ToLower(words[i]); {
		case err != nil:
			return s, false
		case i == 0:
			s.Text = text
		case word == "via":
			s.Via = text
		case word == "when":
			expr, err := constraint.Parse("//go:build " + text)
			if err != nil {
				return s, false
			}
			s.When = expr.String()
		default:
			return s, false
		}
	}
	return s, true
}
