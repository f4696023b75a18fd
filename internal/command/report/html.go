package report

import (
	"bytes"
	"compress/gzip"
	_ "embed" // The page is static: a template package would slow the start of every wrapper call.
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/program"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// chunkSize is how many functions share a block of details. The page unpacks a
// block only when one of its functions is opened, so a large report opens fast.
const chunkSize = 128

// An overview is what the page unpacks as it opens.
type overview struct {
	Title     string `json:"title"`
	Target    string `json:"target"`
	Budget    int    `json:"budget"`
	ChunkSize int    `json:"chunkSize"`
	// Summary is nil where nothing was asserted.
	Summary  *finding.Summary   `json:"summary"`
	Skips    []string           `json:"skips,omitempty"`
	Findings []Finding          `json:"findings,omitempty"`
	Funcs    []annotate.Summary `json:"funcs,omitempty"`
	Others   []annotate.Summary `json:"others,omitempty"`
}

// HTML returns the page. Whatever came from the user is in it only as base64,
// which cannot end an element, and the script shows it only as text.
func (r *Report) HTML() ([]byte, error) {
	o := overview{Title: r.Title, Target: r.Target, Budget: program.InlineBudget, ChunkSize: chunkSize}
	if r.Result != nil {
		o.Summary, o.Skips, o.Findings = &r.Result.Summary, r.Result.Skips, r.Findings
	}
	var details []annotate.Detail
	var summaries []annotate.Summary
	for _, f := range slices.Concat(r.Funcs, r.Others) {
		summaries = append(summaries, f.Summary)
		details = append(details, f.Detail)
	}
	o.Funcs, o.Others = summaries[:len(r.Funcs)], summaries[len(r.Funcs):]
	// Compression takes most of the time, so it runs on every core.
	chunks := slices.Collect(slices.Chunk(details, chunkSize))
	blocks := make([][]byte, 1+len(chunks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() (err error) {
		blocks[0], err = dataBlock("overview", o)
		return err
	})
	for i, chunk := range chunks {
		group.Go(func() (err error) {
			blocks[1+i], err = dataBlock(fmt.Sprint("details-", i), chunk)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	head, body, _ := strings.Cut(markup, "</head>")
	return fmt.Appendf(nil, "%s<style>\n%s</style>\n</head>%s%s<script>\n%s</script>\n", head, style, body, slices.Concat(blocks...), script), nil
}

// dataBlock returns an element that holds value as gzipped JSON.
func dataBlock[T overview | []annotate.Detail](id string, value T) ([]byte, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	enc := json.NewEncoder(zip)
	enc.SetEscapeHTML(false)
	if err := errors.Join(enc.Encode(value), zip.Close()); err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "<script type=\"application/gzip\" id=%q>%s</script>\n", id, base64.StdEncoding.EncodeToString(packed.Bytes())), nil
}
