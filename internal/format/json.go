package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/gcgate/gcgate/internal/finding"
)

const jsonSchema = 1

func writeJSON(out *bytes.Buffer, v verdict) error {
	return encodeJSON(out, struct {
		Schema   int               `json:"schema"`
		Findings []finding.Finding `json:"findings"`
		Summary  finding.Summary   `json:"summary"`
		Skips    []string          `json:"skips,omitempty"`
		Trusted  []string          `json:"trusted,omitempty"`
	}{jsonSchema, v.Findings, v.Summary, v.Skips, v.Trusted})
}

// WriteJSON writes value so that it is safe to show in a terminal or a CI log.
// Without an indent, that is one line.
func WriteJSON(w io.Writer, indent string, value any) error {
	var line, out bytes.Buffer
	if err := encodeJSON(&line, value); err != nil {
		return err
	}
	if indent == "" {
		out = line
	} else if err := json.Indent(&out, line.Bytes(), "", indent); err != nil {
		return err
	}
	_, err := out.WriteTo(w)
	return err
}

func encodeJSON(out *bytes.Buffer, value any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	// These characters can only be inside a string, where an escape means the same.
	for _, r := range defuseLogCommands(text.String(), `\u005b`) {
		if r == '\n' || strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return err
}
