package format

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// A Page collects output, so that a command writes either all of it or nothing.
type Page struct{ bytes.Buffer }

// Line adds a line of text. The arguments can quote the user's source and paths, so it is escaped.
func (p *Page) Line(layout string, args ...any) {
	p.WriteString(EscapeText(strings.TrimRight(fmt.Sprintf(layout, args...), " ")) + "\n")
}

// Flush writes the page to w.
func (p *Page) Flush(w io.Writer) error {
	_, err := p.WriteTo(w)
	return err
}

// Notice writes an escaped line that starts with "gcgate:". It is for standard
// error, where a failure to write could not be reported anyway.
func Notice(w io.Writer, layout string, args ...any) {
	fmt.Fprintln(w, "gcgate:", EscapeText(fmt.Sprintf(layout, args...)))
}

// Error writes a notice for each line of an error.
func Error(w io.Writer, err error) {
	for line := range strings.SplitSeq(strings.TrimRight(err.Error(), "\n"), "\n") {
		Notice(w, "%s", line)
	}
}
