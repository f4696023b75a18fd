package diff

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/wording"
)

// These limit what is shown without -all. A Go upgrade changes the size of most
// functions, and GitHub refuses a comment of more than 65,536 characters.
const (
	shownChanged       = 30
	shownNotes         = 5
	shownMarkdownBytes = 12_000 // for each section
)

// A Writer writes a report. If all is set, it does not shorten long lists.
type Writer func(w io.Writer, r *Report, all bool) error

// WriterNamed returns the writer of a format.
func WriterNamed(name string) (Writer, error) {
	writeJSON := func(w io.Writer, r *Report, _ bool) error { return format.WriteJSON(w, "", r) }
	writers := map[string]Writer{"text": writeText, "json": writeJSON, "markdown": writeMarkdown}
	if write, ok := writers[strings.ToLower(name)]; ok {
		return write, nil
	}
	return nil, fmt.Errorf("unknown format %q: diff writes text, json or markdown", name)
}

// headline is the message with the function's share of the profile, if it has one.
func (c Change) headline() string {
	if c.Percent == 0 {
		return c.Message
	}
	return fmt.Sprintf("%s (%g%% of the profile)", c.Message, c.Percent)
}

// changesIn returns the changes of a section that are to be shown, and how many it has in all.
// A long list is cut for each kind by itself, so that new functions do not crowd out changes of size.
func (r *Report) changesIn(s section, all bool) (shown []Change, total int) {
	changes := slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return !s.has(c) })
	if all || s.status != Changed || len(changes) <= shownChanged {
		return changes, len(changes)
	}
	seen := map[Kind]int{}
	for _, c := range changes {
		seen[c.Kind]++
		if seen[c.Kind] <= shownChanged/2 {
			shown = append(shown, c)
		}
	}
	return shown, len(changes)
}

// notes returns the notes of c that are to be shown.
func (c Change) notes(all bool) []finding.Note {
	if all || len(c.Related) <= shownNotes+1 {
		return c.Related
	}
	return append(c.Related[:shownNotes:shownNotes], finding.Note{Message: more(len(c.Related) - shownNotes)})
}

func more(n int) string { return fmt.Sprintf("and %d more: -all shows them", n) }

// Verdict counts the changes in words.
func (r *Report) Verdict() string {
	s := r.Summary
	text := wording.Quantity(s.Regressed, "regression", "regressions")
	if s.Unproven > 0 {
		text += fmt.Sprintf(", %d unproven", s.Unproven)
	}
	return text + ", " + wording.Quantity(s.Improved, "improvement", "improvements") + ", " + wording.Quantity(s.Changed, "other change", "other changes")
}

// scope says what was compared. It names the toolchains only if they differ.
func (r *Report) scope() string {
	old, now := r.Old.Label, r.New.Label
	target := func(s Side) string { return fmt.Sprintf(" (%s %s/%s)", s.Go, s.GOOS, s.GOARCH) }
	if target(r.Old) != target(r.New) {
		old, now = old+target(r.Old), now+target(r.New)
	}
	text := fmt.Sprintf("%s compared, from %s to %s", wording.Quantity(r.Summary.Compared, "function", "functions"), old, now)
	if r.Summary.Skipped > 0 {
		text += "; skipped " + wording.Quantity(r.Summary.Skipped, "generic function", "generic functions") + " with no instance, which -test may supply"
	}
	return text
}

// writeText writes each section under its title, and ends with the counts:
//
//	Regressions:
//	codec.go:31: Decode has 1 allocation in every call, was 0
//	    codec.go:31: h is moved to the heap
//
//	1 regression, 0 improvements, 0 other changes; 400 functions compared, from HEAD to the working tree
func writeText(w io.Writer, r *Report, all bool) error {
	var out format.Page
	for _, s := range sections {
		shown, total := r.changesIn(s, all)
		if total == 0 {
			continue
		}
		out.Line("%s:", s.title)
		for _, c := range shown {
			out.Line("%s", format.Placed(c.Location, c.headline()))
			for _, note := range c.notes(all) {
				out.Line("    %s", format.Placed(note.Location, note.Message))
			}
		}
		if len(shown) < total {
			out.Line("%s", more(total-len(shown)))
		}
		out.Line("")
	}
	out.Line("%s; %s", r.Verdict(), r.scope())
	return out.Flush(w)
}

// writeMarkdown writes a table for each section. Those that do not affect the verdict are folded.
func writeMarkdown(w io.Writer, r *Report, all bool) error {
	var out format.Page
	fmt.Fprintf(&out, "### gcgate diff: %s\n\n%s.\n", r.Verdict(), format.EscapeMarkdown(r.scope()))
	for _, s := range sections {
		shown, total := r.changesIn(s, all)
		if total > 0 && s.status == Changed {
			fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n%s\n</details>\n", s.title, markdownTable(shown, total, all))
		} else if total > 0 {
			fmt.Fprintf(&out, "\n#### %s\n\n%s", s.title, markdownTable(shown, total, all))
		}
	}
	return out.Flush(w)
}

// markdownTable writes the changes that fit. total is how many the section has, shown or not.
func markdownTable(changes []Change, total int, all bool) string {
	var rows strings.Builder
	for _, c := range changes {
		text := format.EscapeMarkdown(c.headline())
		for _, note := range c.notes(all) {
			text += "<br>" + strings.TrimSpace(format.MarkdownCode(format.Place(note.Location))+" "+format.EscapeMarkdown(note.Message))
		}
		row := fmt.Sprintf("| %s | %s |\n", format.MarkdownCode(format.Place(c.Location)), text)
		if !all && rows.Len()+len(row) > shownMarkdownBytes {
			break
		}
		rows.WriteString(row)
		total--
	}
	if total > 0 {
		fmt.Fprintf(&rows, "| | %s |\n", more(total))
	}
	return "| Where | Change |\n|---|---|\n" + rows.String()
}
