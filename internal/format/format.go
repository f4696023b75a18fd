// Package format writes a verdict for people and for other programs.
package format

import (
	"bytes"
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

// A verdict is a result on its way out.
type verdict struct {
	*finding.Result
	Options
}

type format struct {
	name  string
	write func(*bytes.Buffer, verdict) error
}

func formats() []format {
	return []format{
		{"text", writeText},
		{"json", writeJSON},
		{"sarif", writeSARIF},
		{"github", writeGitHub},
		{"gitlab", writeGitLab},
		{"junit", writeJUnit},
		{"markdown", writeMarkdown},
	}
}

// Names lists the formats.
func Names() (names []string) {
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// Validate fails unless name is a format, in any letter case.
func Validate(name string) error {
	_, err := find(name)
	return err
}

func find(name string) (format, error) {
	for _, f := range formats() {
		if strings.EqualFold(f.name, strings.TrimSpace(name)) {
			return f, nil
		}
	}
	return format{}, fmt.Errorf("unknown format %q: want one of %s", name, strings.Join(Names(), ", "))
}

// Write writes r in the named format.
func Write(w io.Writer, name string, r *finding.Result, opts Options) error {
	f, err := find(name)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := f.write(&out, verdict{r, opts}); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}
