package format

import (
	"fmt"
	"strings"
)

// github writes the workflow commands that GitHub Actions shows as annotations.
func (w *writer) github() error {
	// The runner's own escapes, for a command's message and for its properties.
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, f := range w.result.Findings {
		at, own := w.repo.anchor(f)
		fmt.Fprintf(&w.out, "::%s file=%s,line=%d", f.Level, visible(property.Replace(at.File)), at.Line)
		if at.Column > 0 {
			fmt.Fprintf(&w.out, ",col=%d", at.Column)
		}
		lines := details(f, w.repo.place)
		if own {
			// GitHub shows only ten annotations of each level. The rest are only in
			// the log, which prints the message without its place.
			lines = append(lines, "at "+w.repo.place(f.Location))
		}
		fmt.Fprintf(&w.out, ",title=%s::%s\n", property.Replace("gcgate "+f.Check), data.Replace(paragraph(w.repo.headline(f), lines...)))
	}
	w.out.WriteString(summaryText(w.result, false))
	return nil
}
