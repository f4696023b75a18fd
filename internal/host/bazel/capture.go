package bazel

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/source"
)

// A Replay is the twin of one of rules_go's actions.
type Replay struct {
	// Argv is the builder and its arguments.
	Argv []string
	// Outputs and OutputDirs are the original's, which the twin must leave alone.
	Outputs, OutputDirs []string
	// Bundle is the file to write.
	Bundle string
	// Label is the target, and Dir the folder of its Bazel package.
	Label, Dir string
	Test       bool
	// Unjudged names the flag by which the configuration is not the code that ships.
	Unjudged string
}

// Capture replays the compile of one package.
func (p *Replay) Capture(ctx context.Context) error {
	args, err := readBuilderArgs(p.Argv)
	if err == nil {
		err = args.require("compilepkg", "-sdk", "-goroot", "-importpath")
	}
	if err != nil {
		return err
	}
	r := &record{LinkPath: args.value("-p"), Unjudged: p.Unjudged}
	if p.Unjudged == "" {
		m, err := newMirror(args.value("-sdk"))
		if err != nil {
			return err
		}
		defer m.remove()
		if r, err = p.compile(ctx, m, args); err != nil {
			return err
		}
	}
	r.Label, r.Test, r.Path, r.Goroot = p.Label, p.Test, args.value("-importpath"), args.value("-goroot")
	r.Tags = strings.FieldsFunc(args.value("-tags"), func(c rune) bool { return c == ',' })
	files := newLayout(slices.DeleteFunc(args.values("-src"), func(name string) bool { return path.Ext(name) != ".go" }), p.Dir)
	r.Dir, r.Generated, r.Main = files.dir, files.generated, isMain(files.dir)
	if err := r.scan(files.sources); err != nil {
		return err
	}
	load := r.load
	r.load = func() (*body, error) {
		pkg, err := load()
		if err == nil {
			err = files.relocate(pkg.Files)
		}
		return pkg, err
	}
	return writeBundle(p.Bundle, []*record{r})
}

func (p *Replay) compile(ctx context.Context, m *mirror, args builderArgs) (*record, error) {
	// The last value of a flag wins.
	argv := append(slices.Clone(p.Argv), "-sdk", m.sdk())
	for i, output := range slices.Concat(p.Outputs, p.OutputDirs) {
		flag, err := args.flagOf(output)
		if err != nil {
			return nil, err
		}
		spare := filepath.Join(m.dir, "output"+strconv.Itoa(i)+path.Ext(output))
		if argv = append(argv, flag, spare); i >= len(p.Outputs) {
			if err := os.Mkdir(spare, 0o777); err != nil {
				return nil, err
			}
		}
	}
	records, err := m.run(ctx, argv)
	if err != nil {
		return nil, err
	}
	if len(records) != 1 {
		return nil, changed("the builder compiled %d packages with the compiler of -sdk, not one", len(records))
	}
	return records[0], nil
}

// scan reads the sources for directives, and for the functions that were not compiled.
func (r *record) scan(sources []string) error {
	// The list can hold a temporary file, whose name differs each time.
	compiled := r.Files
	r.Files = nil
	for _, name := range sources {
		src, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		base := path.Base(name)
		switch {
		case r.Unjudged != "" || slices.Contains(compiled, base) || slices.Contains(compiled, strings.TrimSuffix(base, ".go")+".cgo1.go"):
			r.Directives = r.Directives || r.Main && source.MentionsDirective(src)
		case !r.Test: // A test shares its files out among two packages.
			for _, d := range source.Outline(base, src).Funcs {
				r.LeftOut = append(r.LeftOut, leftOutFunc{d.Name, d.Alias})
			}
			if r.Main {
				r.LeftOutDirectives += source.CountDirectives(src)
			}
		}
	}
	return nil
}

// CaptureStd replays the build of the standard library.
func (p *Replay) CaptureStd(ctx context.Context) error {
	args, err := readBuilderArgs(p.Argv)
	if err == nil {
		err = args.require("stdlib", "-goroot", "-out")
	}
	if err != nil {
		return err
	}
	m, err := newMirror(args.value("-goroot"))
	if err != nil {
		return err
	}
	defer m.remove()
	records, err := m.run(ctx, append(slices.Clone(p.Argv), "-goroot", m.sdk(), "-out", filepath.Join(m.dir, "goroot")))
	if err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return strings.HasPrefix(r.Path, "cmd/") })
	if len(records) == 0 {
		return changed("the builder compiled no standard package with the compiler of -goroot")
	}
	for _, r := range records {
		load := r.load
		r.Std, r.Goroot, r.Files = true, args.value("-out"), nil
		r.load = func() (*body, error) {
			pkg, err := load()
			if err == nil {
				for i, f := range pkg.Files {
					pkg.Files[i].Path = path.Join(r.Path, path.Base(f.Path))
				}
			}
			return pkg, err
		}
	}
	return writeBundle(p.Bundle, records)
}
