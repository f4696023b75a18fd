package format

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/gcgate/gcgate/internal/finding"
)

const jsonSchema = 1

func (w *writer) json() error {
	return WriteJSON(&w.out, "", struct {
		Schema   int               `json:"schema"`
		Findings []finding.Finding `json:"findings"`
		Summary  finding.Summary   `json:"summary"`
		Skips    []string          `json:"skips,omitempty"`
		Trusted  []string          `json:"trusted,omitempty"`
	}{jsonSchema, w.result.Findings, w.result.Summary, w.result.Skips, w.result.Trusted})
}

// WriteJSON writes value so that it is safe to show in a terminal or a CI log.
// Without an indent, that is one line.
func WriteJSON(w io.Writer, indent string, value any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(value); err != nil {
		return err
	}
	// The unsafe characters can only be inside a string, where an escape means the same.
	var out Page
	for _, r := range defuseLogCommands(text.String(), `\u005b`) {
		if r == '\n' || strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.Flush(w)
}
