package advise

import (
	"fmt"
	"io"

	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/wording"
)

// Formats are those that Write knows.
var Formats = []string{"text", "json", "markdown"}

// Write writes the advice in one of Formats. least is the percent below which code is cold.
func (r *Result) Write(w io.Writer, name string, least float64) error {
	var out format.Page
	summary := fmt.Sprintf("%s at %g%% or more; %.0f%% of the profile is in or beneath these packages", wording.Quantity(len(r.Items), "change", "changes"), least, r.Covered)
	switch name {
	case "json":
		return format.WriteJSON(w, "  ", struct {
			Schema int    `json:"schema"`
			Advice []Item `json:"advice"`
		}{1, append([]Item{}, r.Items...)})
	case "markdown":
		fmt.Fprintf(&out, "### gcgate advise\n\n%s\n", summary)
		if len(r.Items) > 0 {
			out.WriteString("\n| Share | Place | Kind | Advice |\n|---|---|---|---|\n")
		}
		for _, item := range r.Items {
			fmt.Fprintf(&out, "| %.1f%% | %s | %s | %s<br>%s |\n", item.Percent, format.MarkdownCode(fmt.Sprint(item.File, ":", item.Line)), item.Kind,
				format.EscapeMarkdown(item.Func+": "+item.Message), format.EscapeMarkdown(item.Change))
		}
	default:
		for _, item := range r.Items {
			out.Line("%s:%d: %.1f%% %s: %s (%s)", item.File, item.Line, item.Percent, item.Func, item.Message, item.Kind)
			out.Line("    %s", item.Change)
		}
		out.Line("%s", summary)
		if len(r.Items) > 0 {
			out.Line("The gain from a change is less than its share of the profile. gcgate measure tries inlining and bounds checks without an edit.")
		}
	}
	return out.Flush(w)
}
