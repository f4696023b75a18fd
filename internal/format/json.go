package format

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
)

func writeJSON(out *bytes.Buffer, v verdict) error {
	return encodeJSON(out, struct {
		Schema   int              `json:"schema"`
		Findings []policy.Finding `json:"findings"`
		Summary  policy.Summary   `json:"summary"`
		Skips    []string         `json:"skips,omitempty"`
	}{facts.Schema, v.Findings, v.Summary, v.Skips})
}

func encodeJSON(out *bytes.Buffer, value any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	// "##" can only be inside a string, where the escape means the same.
	out.WriteString(defuseLogCommands(text.String(), `\u005b`))
	return err
}
