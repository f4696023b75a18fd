// Package format writes a verdict for people and for other programs.
//
// Write takes a finding.Result and the name of a format. Each format is a method of
// writer, and they share three things, so that a finding reads the same everywhere:
//
//   - wording.go has the sentences: a finding's headline, its notes and the summary.
//   - place.go turns locations into paths. Text has them relative to the current folder, for
//     an editor. The formats for code hosts have them relative to the top of the repository.
//   - escape.go keeps the user's text from being taken for anything else. Messages quote
//     source and file names, which can hold terminal escapes, Markdown, or the commands
//     that a CI runner obeys when it sees them in a log.
//
// The other commands use the same escaping for their own output, through Page, Notice and WriteJSON.
package format

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/gcgate/gcgate/internal/finding"
)

// Options are the settings that formats share.
type Options struct {
	// Cwd is the folder that paths in text are relative to.
	Cwd string
	// Repository is the folder that paths for a code host are relative to: see
	// FindRepository. It defaults to the root of the result.
	Repository string
	// Anchors are files, best first, that can stand in for a place outside the
	// repository, which a code host cannot show.
	Anchors []string
	// Color lets text use terminal colours.
	Color bool
	// Version is gcgate's own.
	Version string
}

// A writer writes one result to its page.
type writer struct {
	out    Page
	result *finding.Result
	opts   Options
	repo   *repository
}

func newWriter(r *finding.Result, opts Options) *writer {
	repo := &repository{top: cmp.Or(opts.Repository, r.Root), root: r.Root, anchors: opts.Anchors, lines: map[string][][]byte{}, realPaths: map[string]string{}}
	return &writer{result: r, opts: opts, repo: repo}
}

// Names lists the formats, with the default first.
func Names() []string {
	return []string{"text", "json", "sarif", "github", "gitlab", "junit", "markdown"}
}

var formats = map[string]func(*writer) error{
	"text": (*writer).text, "json": (*writer).json, "sarif": (*writer).sarif, "github": (*writer).github,
	"gitlab": (*writer).gitlab, "junit": (*writer).junit, "markdown": (*writer).markdown,
}

// Validate fails unless name is a format, in any letter case.
func Validate(name string) error {
	if formats[normalise(name)] == nil {
		return fmt.Errorf("unknown format %q: want one of %s", name, strings.Join(Names(), ", "))
	}
	return nil
}

func normalise(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Write writes r in the named format.
func Write(out io.Writer, name string, r *finding.Result, opts Options) error {
	if err := Validate(name); err != nil {
		return err
	}
	w := newWriter(r, opts)
	err := formats[normalise(name)](w)
	if err := cmp.Or(err, w.repo.err); err != nil {
		return err
	}
	return w.out.Flush(out)
}

func (w *writer) json() error {
	return WriteJSON(&w.out, "", struct {
		Schema   int               `json:"schema"`
		Findings []finding.Finding `json:"findings"`
		Summary  finding.Summary   `json:"summary"`
		Skips    []string          `json:"skips,omitempty"`
		Trusted  []string          `json:"trusted,omitempty"`
		Assumed  []finding.Note    `json:"assumed,omitempty"`
	}{1, w.result.Findings, w.result.Summary, w.result.Skips, w.result.Trusted, w.result.Assumed})
}
