// Package format writes a verdict for people and for other programs.
package format

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/policy"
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
}

// A verdict is a result on its way out.
type verdict struct {
	*policy.Result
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
		{"junit", writeJUnit},
	}
}

// Names lists the formats.
func Names() (names []string) {
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// Lookup returns the format that name means, in any letter case.
func Lookup(name string) (string, error) {
	f, err := find(name)
	return f.name, err
}

func find(name string) (format, error) {
	for _, f := range formats() {
		if strings.EqualFold(f.name, strings.TrimSpace(name)) {
			return f, nil
		}
	}
	nearest, _ := spell.Nearest(name, Names())
	return format{}, fmt.Errorf("unknown format %q: did you mean %q? The formats are %s", name, nearest, strings.Join(Names(), ", "))
}

// Write writes r in the named format.
func Write(w io.Writer, name string, r *policy.Result, opts Options) error {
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
