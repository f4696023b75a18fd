package toolexec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/facts"
	"github.com/gcgate/gcgate/internal/check"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A gated is one package of a gated build, which is judged as it is compiled.
type gated struct {
	*session
	opts   Options
	call   *compiler.Call
	stderr io.Writer
	unit   *program.Unit
	// entry goes into the carry.
	entry entry
	carry carry
	// archives are those of entry.Imports.
	archives []string
}

func runGate(ctx context.Context, opts Options, c *compiler.Call, stderr io.Writer) error {
	files, err := c.Files.Written()
	if err != nil {
		return err
	} else if len(files) == 0 {
		return c.Run(ctx)
	}
	g := &gated{opts: opts, call: c, stderr: stderr}
	if g.session, err = openSession(opts, c.WorkDir()); err != nil {
		return err
	}
	if g.entry.Imports, g.archives, err = c.Imports(); err != nil {
		return err
	}
	if g.carry, err = readCarry(g.archives); err != nil {
		return err
	}
	if err := g.describe(files); err != nil {
		return err
	}
	if need := g.needs(); need == 0 {
		err = c.Run(ctx)
	} else {
		g.unit.Evidence, err = c.Capture(ctx, need)
	}
	if err == nil {
		err = g.judge(ctx)
	}
	if err != nil {
		return err
	}
	return g.handOn()
}

// describe fills in the unit, and what the entry says of its source.
func (g *gated) describe(files []compiler.File) error {
	c := g.call
	u := &program.Unit{Package: g.workspace.Package(c.ID, c.LinkPath(), filepath.Dir(files[0].Path), c.Count("std") > 0), ID: c.ID, Unjudged: c.Unjudged()}
	g.unit, g.entry.Package, g.entry.Overlaid = u, u.Package, map[string][]byte{}
	for _, f := range files {
		file, base := source.NewFile(f.Path, func() ([]byte, error) { return os.ReadFile(f.Read) }), filepath.Base(f.Path)
		u.Source.Files, g.entry.Files = append(u.Source.Files, file), append(g.entry.Files, base)
		if overlaid := f.Read != f.Path && !f.Translated; u.Main || overlaid {
			src, err := file.Read()
			if err != nil {
				return err
			}
			if u.Directives = u.Directives || u.Main && source.MentionsDirective(src); overlaid {
				g.entry.Overlaid[base] = src
			}
		}
	}
	if u.Unjudged == compiler.CoverFlag || g.carry.has(coverageMark) {
		u.Unjudged, g.carry[coverageMark] = cmp.Or(u.Unjudged, compiler.CoverFlag), ""
	}
	if g.gates.Concerns(u) {
		g.carry[concernMark] = ""
	}
	return nil
}

// needs returns the evidence that is worth asking for in the first compile.
func (g *gated) needs() (need output.Need) {
	if g.unit.Unjudged != "" {
		return 0
	}
	if g.writesFacts() {
		return program.FactsNeed
	}
	// The runtime is known by table.
	readsCode := g.gates.Concerns(g.unit) || g.FollowCalls && g.unit.LinkPath != "runtime"
	build := policy.Build{Go: g.call.Value("goversion"), GOOS: cmp.Or(os.Getenv("GOOS"), runtime.GOOS), GOARCH: compiler.TargetArch()}
	if readsCode && !object.MayRead(build.Go, build.GOARCH) {
		need = output.Listing
	}
	return need | g.gates.Needs(g.unit, build)
}

func (g *gated) factsDir() string { return workspace.Abs(g.workspace.Cwd, g.opts.FactsDir) }

func (g *gated) writesFacts() bool {
	if g.opts.FactsDir == "" {
		return false
	}
	// A file from an earlier policy must not go stale.
	_, err := os.Stat(filepath.Join(g.factsDir(), factsfile.Name(g.unit.ID)))
	return err == nil || g.gates.Concerns(g.unit) || g.unit.Main && !g.gates.HasRules()
}

func (g *gated) judge(ctx context.Context) error {
	if !g.carry.has(concernMark) && !g.FollowCalls && !g.writesFacts() {
		return nil
	}
	object.GOROOT = func() fs.FS { return os.DirFS(os.Getenv("GOROOT")) }
	compiled, err := object.Open(g.call.Object())
	if err != nil {
		return err
	}
	defer compiled.Close()
	// An importer that follows calls cannot have this package compiled again.
	if _, ok := compiled.Code(nil); g.FollowCalls && !ok && g.unit.LinkPath != "runtime" && g.unit.Unjudged == "" && !g.unit.Has(output.Listing) {
		if g.unit.Evidence, err = g.call.Ask(ctx, output.Listing|g.needs()); err != nil {
			return err
		}
	}
	if !g.carry.has(concernMark) && !g.unit.Main && !g.writesFacts() {
		return nil
	}
	build, err := g.build(ctx, compiled)
	if err != nil {
		return err
	}
	if g.writesFacts() && g.unit.Unjudged == "" {
		var pkg *facts.Package
		if err := build.Settle(func(p *program.Program) { pkg = p.Package(g.unit).Facts() }); err != nil {
			return err
		}
		if err := factsfile.Write(g.factsDir(), g.unit.ID, pkg); err != nil {
			return err
		}
	}
	result, err := g.gates.JudgeCompile(build, g.catalog(ctx))
	if debug, ok := errors.AsType[*check.DebugBuildError](err); ok {
		return g.refuse(debug.Flag)
	} else if err != nil {
		return err
	}
	if err := check.AddCosts(result, build); err != nil {
		format.Error(g.stderr, err)
	}
	g.entry.NotInlinable = slices.Compact(slices.Sorted(slices.Values(result.NotInlinable)))
	return g.report(result, g.stderr)
}

func (g *gated) build(ctx context.Context, compiled *object.Archive) (*program.Build, error) {
	imported, err := g.carry.units(g.workspace.Root, g.openImport)
	if err != nil {
		return nil, err
	}
	g.unit.Imports = among(imported, g.entry.Imports)
	g.unit.Archive = func() (*object.Archive, error) { return compiled, nil }
	g.unit.Assembly = sync.OnceValues(func() ([]*code.Func, error) { return assemble(ctx, g.call) })
	b := &program.Build{Units: []*program.Unit{g.unit}, FollowsCalls: g.FollowCalls, GOROOT: os.Getenv("GOROOT")}
	for _, path := range slices.Sorted(maps.Keys(imported)) {
		imported[path].Target, b.Imported = new(compiled.Header()), append(b.Imported, imported[path])
	}
	b.Fetch = func(requests []program.Request) (err error) {
		if g.unit.Unjudged == "" {
			g.unit.Evidence, err = g.call.Ask(ctx, requests[0].Need)
		}
		return err
	}
	b.Weigh = func(requests []program.CostRequest) ([]*cost.Breakdown, error) {
		// An import's generic function cannot be changed from here. With no cost it is passed over.
		funcs := make([]cost.Func, len(requests))
		for i, r := range requests {
			if r.Home == g.unit {
				funcs[i] = r.Func
			}
		}
		return g.call.Weigh(ctx, funcs)
	}
	return b, nil
}

func (g *gated) openImport(e *entry) (*object.Archive, error) {
	if i := slices.Index(g.entry.Imports, e.Path); i >= 0 {
		return object.Open(g.archives[i])
	} else if e.ActionID == "" || !g.FollowCalls && !g.unit.Directives {
		return nil, nil
	}
	name, err := findArchive(e.ActionID, g.call.WorkDir())
	if err != nil && !g.FollowCalls {
		return nil, nil // Nothing has kept it within reach.
	} else if err != nil {
		return nil, fmt.Errorf("reading the import %s: %w", e.Path, err)
	}
	return object.Open(name)
}

// refuse fails a build that is not of the code that ships, or says once that it is not judged.
func (g *gated) refuse(flag string) error {
	if !g.opts.SkipDebugBuilds {
		return fmt.Errorf("%s is built with %s, which is not the code that ships: gate a build without it, or let this one through with -toolexec='gcgate -skip-debug-builds'", g.unit.Path, flag)
	}
	if dir := g.call.WorkDir(); dir == "" || !os.IsExist(os.Mkdir(filepath.Join(dir, "gcgate-unjudged"), 0o777)) {
		fmt.Fprintf(g.stderr, "gcgate: not checked: code built with %s is not the code that ships\n", flag)
	}
	return nil
}

// handOn adds to the archive what the package's importers have to know.
func (g *gated) handOn() error {
	if g.unit.Directives {
		directives, err := g.unit.Source.Directives()
		if err != nil {
			return err
		}
		g.entry.Directives = digest(directives)
	}
	// The survey cannot see a directive in an overlay. A dependency seldom changes,
	// so its importers lose nothing if it always says where it is.
	if g.FollowCalls || !g.unit.Main {
		g.entry.ActionID, _, _ = strings.Cut(g.call.Value("buildid"), "/")
	}
	if g.FollowCalls {
		if g.entry.HasEvidence = g.unit.Has(output.Listing) || g.unit.Has(output.Messages); g.entry.HasEvidence {
			if err := archive.Append(g.call.Archive(), archive.Evidence, g.unit.Evidence.Encode()); err != nil {
				return err
			}
		}
	}
	if err := g.carry.add(g.entry, g.workspace.Root); err != nil {
		return err
	}
	return archive.Append(g.call.Archive(), archive.Carry, g.carry.encode())
}

// digest covers what the directives say, and of which lines. It holds no folder.
func digest(directives []source.Directive) string {
	var text []byte
	for _, d := range directives {
		if d.Func == nil {
			text = fmt.Appendf(text, "%q %q", d.Method, d.Text)
			continue
		}
		text = fmt.Appendf(text, "%q %q %v %v %v %v", d.Func.Name, d.Text, d.Gcassert, d.Loose, d.AfterProse, d.Target)
		for _, run := range d.Span {
			text = fmt.Appendln(text, run.From, run.To)
		}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}
