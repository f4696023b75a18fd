package diff

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/wording"
)

// What is shown unless all is asked for. A Go upgrade resizes most functions,
// and GitHub refuses a comment of more than 65,536 characters.
const (
	shownChanged       = 30
	shownNotes         = 5
	shownMarkdownBytes = 12_000 // for each section
)

// A Writer writes a report. With all it leaves nothing out.
type Writer func(w io.Writer, r *Report, all bool) error

// WriterNamed returns the writer of a format.
func WriterNamed(name string) (Writer, error) {
	switch strings.ToLower(name) {
	case "text":
		return writeText, nil
	case "json":
		return writeJSON, nil
	case "markdown":
		return writeMarkdown, nil
	}
	return nil, fmt.Errorf("unknown format %q: diff writes text, json or markdown", name)
}

func writeJSON(w io.Writer, r *Report, _ bool) error {
	return format.WriteJSON(w, "", r)
}

// A section is the changes of one status.
type section struct {
	status  Status
	worse   bool
	title   string
	changes []Change
}

func (r *Report) sections() (sections []section) {
	for _, s := range []section{
		{status: Regressed, title: "Regressions"}, {status: Unproven, title: "Could not be compared"}, {status: Improved, title: "Improvements"},
		{status: Changed, worse: true, title: "Worse, but let pass"}, {status: Changed, title: "Other changes"},
	} {
		if s.changes = slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Status != s.status || c.Worse != s.worse }); len(s.changes) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

func (c Change) headline() string {
	if c.Percent == 0 {
		return c.Message
	}
	return fmt.Sprintf("%s (%g%% of the profile)", c.Message, c.Percent)
}

// shown shares the room among the kinds, so that new functions do not crowd out sizes.
func (s section) shown(all bool) (changes []Change) {
	if all || s.status != Changed || len(s.changes) <= shownChanged {
		return s.changes
	}
	seen := map[Kind]int{}
	for _, c := range s.changes {
		if seen[c.Kind]++; seen[c.Kind] <= shownChanged/2 {
			changes = append(changes, c)
		}
	}
	return changes
}

func (c Change) notes(all bool) []Note {
	if all || len(c.Related) <= shownNotes+1 {
		return c.Related
	}
	return append(c.Related[:shownNotes:shownNotes], Note{Message: more(len(c.Related) - shownNotes)})
}

func more(n int) string { return fmt.Sprintf("and %d more: -all shows them", n) }

func (at Location) place() string { return facts.Pos{File: at.File, Line: at.Line}.String() }

func (at Location) prefix() string {
	if at.File == "" {
		return ""
	}
	return at.place() + ": "
}

// Verdict counts the changes in words.
func (r *Report) Verdict() string {
	s := r.Summary
	text := wording.Quantity(s.Regressed, "regression", "regressions")
	if s.Unproven > 0 {
		text += fmt.Sprintf(", %d unproven", s.Unproven)
	}
	return text + ", " + wording.Quantity(s.Improved, "improvement", "improvements") + ", " + wording.Quantity(s.Changed, "other change", "other changes")
}

func (r *Report) scope() string {
	old, now := r.Old.Label, r.New.Label
	if target := func(s Side) string { return fmt.Sprintf(" (%s %s/%s)", s.Go, s.GOOS, s.GOARCH) }; target(r.Old) != target(r.New) {
		old, now = old+target(r.Old), now+target(r.New)
	}
	text := fmt.Sprintf("%s compared, from %s to %s", wording.Quantity(r.Summary.Compared, "function", "functions"), old, now)
	if r.Summary.Skipped > 0 {
		text += "; skipped " + wording.Quantity(r.Summary.Skipped, "generic function", "generic functions") + " with no instance, which -test may supply"
	}
	return text
}

func writeText(w io.Writer, r *Report, all bool) error {
	var out bytes.Buffer
	line := func(indent, text string) { out.WriteString(indent + format.EscapeText(text) + "\n") }
	for _, s := range r.sections() {
		line("", s.title+":")
		shown := s.shown(all)
		for _, c := range shown {
			line("", c.prefix()+c.headline())
			for _, note := range c.notes(all) {
				line("    ", note.prefix()+note.Message)
			}
		}
		if n := len(s.changes) - len(shown); n > 0 {
			line("", more(n))
		}
		line("", "")
	}
	line("", r.Verdict()+"; "+r.scope())
	_, err := out.WriteTo(w)
	return err
}

func writeMarkdown(w io.Writer, r *Report, all bool) error {
	var out bytes.Buffer
	fmt.Fprintf(&out, "### gcgate diff: %s\n\n%s.\n", r.Verdict(), format.EscapeMarkdown(r.scope()))
	for _, s := range r.sections() {
		if s.status == Changed {
			fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n", s.title)
		} else {
			fmt.Fprintf(&out, "\n#### %s\n", s.title)
		}
		out.WriteString("\n| Where | Change |\n|---|---|\n")
		start, left := out.Len(), len(s.changes)
		for _, c := range s.shown(all) {
			row := markdownRow(c, all)
			if !all && out.Len()-start+len(row) > shownMarkdownBytes {
				break
			}
			out.WriteString(row)
			left--
		}
		if left > 0 {
			fmt.Fprintf(&out, "| | %s |\n", more(left))
		}
		if s.status == Changed {
			out.WriteString("\n</details>\n")
		}
	}
	_, err := out.WriteTo(w)
	return err
}

func markdownRow(c Change, all bool) string {
	text := format.EscapeMarkdown(c.headline())
	for _, note := range c.notes(all) {
		text += "<br>" + strings.TrimSpace(format.MarkdownCode(note.place())+" "+format.EscapeMarkdown(note.Message))
	}
	return fmt.Sprintf("| %s | %s |\n", format.MarkdownCode(c.place()), text)
}
