package format

import (
	"bytes"
	"fmt"
	"strings"
)

// writeGitHub writes the workflow commands that GitHub Actions shows as annotations.
func writeGitHub(out *bytes.Buffer, v verdict) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	repo := v.repository()
	for i := range v.Findings {
		f := &v.Findings[i]
		at, own := repo.pin(f)
		fmt.Fprintf(out, "::%s file=%s,line=%d", f.Level, visible(property.Replace(at.File)), at.Line)
		if at.Column > 0 {
			fmt.Fprintf(out, ",col=%d", at.Column)
		}
		lines := details(f, repo.place)
		if own {
			// The log shows only the message, and a step gets only ten annotations of a level.
			lines = append(lines, "at "+repo.place(f.Location))
		}
		fmt.Fprintf(out, ",title=%s::%s\n", property.Replace("gcgate "+f.Check), data.Replace(paragraph(repo.headline(f), lines...)))
	}
	writeSummary(out, verdict{Result: v.Result})
	return nil
}
