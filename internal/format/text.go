// Package format writes a verdict for people and for other programs.
package format

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/policy"
)

// Options are the settings that formats share.
type Options struct {
	// Cwd is the folder that paths in text are relative to.
	Cwd string
}

// Write writes r in the named format.
func Write(w io.Writer, name string, r *policy.Result, opts Options) error {
	if name == "json" {
		enc := json.NewEncoder(w)
		enc.SetEscapeHTML(false)
		return enc.Encode(struct {
			Schema   int              `json:"schema"`
			Findings []policy.Finding `json:"findings"`
			Summary  policy.Summary   `json:"summary"`
		}{facts.Schema, r.Findings, r.Summary})
	}
	if err := Findings(w, r, opts); err != nil {
		return err
	}
	for _, why := range r.Skips {
		fmt.Fprintln(w, "skipped:", why)
	}
	s := r.Summary
	_, err := fmt.Fprintf(w, "%d held, %d violated, %d unproven, %d skipped\n", s.Held, s.Violated, s.Unproven, s.Skipped)
	return err
}

// Findings writes the findings as text, without a summary.
func Findings(w io.Writer, r *policy.Result, opts Options) error {
	var out strings.Builder
	place := func(at policy.Location) string {
		name := at.File
		if rel, err := filepath.Rel(opts.Cwd, filepath.Join(r.Root, name)); err == nil {
			name = rel
		}
		return facts.Pos{File: name, Line: at.Line, Column: at.Column}.String()
	}
	for _, f := range r.Findings {
		label, source := "", f.Check
		if f.Level == policy.Warning {
			label = "warning: "
		}
		if f.Status == policy.Unproven {
			label += "unproven: "
		}
		if f.Rule != "" {
			source += fmt.Sprintf(", %q", f.Rule)
		}
		fmt.Fprintf(&out, "%s: %s%s (%s)\n", place(f.Location), label, f.Message, source)
		for _, note := range f.Related {
			if note.File != "" {
				note.Message += " at " + place(note.Location)
			}
			fmt.Fprintf(&out, "    %s\n", note.Message)
		}
		if f.Hint != "" {
			fmt.Fprintf(&out, "    %s\n", f.Hint)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
