package toolexec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// A gatedCompile is one compile of a gated build.
type gatedCompile struct {
	config *buildConfig
	opts   Options
	call   *compiler.Call
	stderr io.Writer
	// entry describes the package to its importers, and unit describes it to the model.
	entry manifestEntry
	unit  *program.Unit
	// manifest describes all that the package imports.
	manifest manifest
	// archives are those of entry.Imports.
	archives []string
}

// runGate compiles a package and judges it. If it passes, its archive gets a manifest.
func runGate(ctx context.Context, opts Options, c *compiler.Call, stderr io.Writer) error {
	files, err := c.Files.Written()
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return c.Run(ctx) // The go command has generated the package, as it does the main of a test.
	}
	g := &gatedCompile{opts: opts, call: c, stderr: stderr}
	if g.config, err = loadConfig(opts, c.WorkDir()); err != nil {
		return err
	}
	if g.entry.Imports, g.archives, err = c.Imports(); err != nil {
		return err
	}
	if g.manifest, err = readManifest(g.archives); err != nil {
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
	if err != nil {
		return err
	}
	err = g.judge(ctx)
	if err == nil {
		err = g.writeManifest(files)
	}
	// The go command caches the archive under the text that it has hashed. If a file has been
	// saved since, the compile or the verdict may be of another text, and must not be kept.
	for _, f := range files {
		if changed := g.config.watch.Check(f.Path, f.Read); changed != nil {
			return changed
		}
	}
	return err
}

// describe fills in the entry and the unit, and sets the marks of the manifest.
func (g *gatedCompile) describe(files []compiler.File) error {
	c, e := g.call, &g.entry
	e.Package.Package = g.config.workspace.Package(c.ID, c.LinkPath(), filepath.Dir(files[0].Path), c.Count("std") > 0)
	e.ID = c.ID
	e.Unjudged = c.Unjudged()
	if e.Unjudged == compiler.CoverFlag || g.manifest.has(coverageMark) {
		e.Unjudged = cmp.Or(e.Unjudged, compiler.CoverFlag)
		g.manifest[coverageMark] = ""
	}
	e.Overlaid = map[string][]byte{}
	sources := map[string]*source.File{}
	for _, f := range files {
		base := filepath.Base(f.Path)
		e.Files = append(e.Files, base)
		sources[base] = source.NewFile(f.Path, func() ([]byte, error) { return os.ReadFile(f.Read) })
		overlaid := f.Read != f.Path && !f.Translated
		if !e.Main && !overlaid {
			continue // Directives count only in a main module.
		}
		src, err := sources[base].Read()
		if err != nil {
			return err
		}
		e.Directives = e.Directives || e.Main && source.MentionsDirective(src)
		if overlaid {
			e.Overlaid[base] = src
		}
	}
	g.unit = e.Unit(func(base string) *source.File { return sources[base] }, func() (*object.Archive, error) { return object.Open(c.Object()) })
	if g.config.gates.Concerns(g.unit) {
		g.manifest[policyMark] = ""
	}
	return nil
}

// needs returns the evidence that the checks are sure to ask for. Getting it from
// the first compile saves a second.
func (g *gatedCompile) needs() output.Need {
	if g.unit.Unjudged != "" {
		return 0
	}
	if g.writesFacts() {
		return program.FactsNeed
	}
	build := policy.Build{Go: g.call.Value("goversion"), GOOS: cmp.Or(os.Getenv("GOOS"), runtime.GOOS), GOARCH: compiler.TargetArch()}
	need := g.config.gates.Needs(g.unit, build)
	// Where gcgate cannot decode the object file, the compiler's listing stands in for it.
	if (g.config.gates.Concerns(g.unit) || g.mayBeFollowed()) && !object.MayRead(build.Go, build.GOARCH) {
		need |= output.Listing
	}
	return need
}

// mayBeFollowed reports whether a check of an importer may read this package's
// code. None reads the runtime's, whose functions are known from a table.
func (g *gatedCompile) mayBeFollowed() bool {
	return g.config.FollowCalls && g.unit.LinkPath != "runtime"
}

func (g *gatedCompile) factsDir() string { return host.Abs(g.config.workspace.Cwd, g.opts.FactsDir) }

// writesFacts reports whether -facts applies to the package: to those that have
// rules or directives, or with no rules at all to the main modules.
func (g *gatedCompile) writesFacts() bool {
	if g.opts.FactsDir == "" {
		return false
	}
	// A file from an earlier policy must not go stale.
	_, err := os.Stat(filepath.Join(g.factsDir(), factsfile.Name(g.unit.ID)))
	return err == nil || g.config.gates.Concerns(g.unit) || g.unit.Main && !g.config.gates.HasRules()
}

// judge checks the compiled package, and writes its facts.
//
// A package without rules is still judged if an import has some: it may call a
// function that must inline, or instantiate a generic one that has a check.
func (g *gatedCompile) judge(ctx context.Context) error {
	wanted := g.manifest.has(policyMark) || g.writesFacts()
	if !wanted && !g.config.FollowCalls {
		return nil
	}
	object.GOROOT = func() fs.FS { return os.DirFS(os.Getenv("GOROOT")) }
	compiled, err := g.unit.Archive()
	if err != nil {
		return err
	}
	defer compiled.Close()
	// An importer cannot have this package compiled again. So if the object file
	// does not decode, the listing has to be fetched now, and stored in the archive.
	_, decodes := compiled.Code(nil)
	if g.mayBeFollowed() && !decodes && g.unit.Unjudged == "" && !g.unit.Has(output.Listing) {
		if g.unit.Evidence, err = g.call.Ask(ctx, output.Listing|g.needs()); err != nil {
			return err
		}
	}
	if !wanted && !g.unit.Main {
		return nil
	}
	build, err := g.build(ctx, compiled.Header())
	if err != nil {
		return err
	}
	if g.writesFacts() && g.unit.Unjudged == "" {
		pkg, err := host.Facts(build, g.unit)
		if err != nil {
			return err
		}
		if err := factsfile.Write(g.factsDir(), g.unit.ID, pkg); err != nil {
			return err
		}
	}
	catalog := g.config.catalog(ctx)
	result, err := g.config.gates.JudgeCompile(build, catalog)
	err = cmp.Or(catalog.Err(), err)
	if debug, ok := errors.AsType[*checks.DebugBuildError](err); ok {
		return g.refuse(debug.Flag)
	} else if err != nil {
		return err
	}
	if err := checks.AddCosts(result, build); err != nil {
		format.Error(g.stderr, err) // Costs only improve hints, so the verdict stands.
	}
	g.entry.NotInlinable = slices.Compact(slices.Sorted(slices.Values(result.NotInlinable)))
	return g.config.report(result, g.stderr)
}

// build returns the build in which the package is judged, with its imports as context.
func (g *gatedCompile) build(ctx context.Context, target object.Header) (*program.Build, error) {
	imported, err := g.importedUnits(ctx)
	if err != nil {
		return nil, err
	}
	g.unit.Imports = host.Select(imported, g.entry.Imports)
	g.unit.Assembly = sync.OnceValues(func() ([]*code.Func, error) { return assemble(ctx, g.call) })
	b := &program.Build{Units: []*program.Unit{g.unit}, FollowsCalls: g.config.FollowCalls, GOROOT: os.Getenv("GOROOT")}
	for _, path := range slices.Sorted(maps.Keys(imported)) {
		imported[path].Target = &target
		b.Imported = append(b.Imported, imported[path])
	}
	// Only this package can be compiled again from here.
	b.Fetch = func(requests []program.Request) (err error) {
		if g.unit.Unjudged == "" {
			g.unit.Evidence, err = g.call.Ask(ctx, requests[0].Need)
		}
		return err
	}
	b.FetchCosts = func(requests []program.CostRequest) ([]*cost.Breakdown, error) {
		groups, results := host.GroupCosts(requests)
		breakdowns, err := g.call.Costs(ctx, groups[g.unit].Funcs)
		groups[g.unit].Fill(breakdowns)
		return results, err
	}
	return b, nil
}

// importedUnits returns all that the package imports, directly or not, by import path.
func (g *gatedCompile) importedUnits(ctx context.Context) (map[string]*program.Unit, error) {
	entries, err := g.manifest.entries(g.config.root())
	if err != nil {
		return nil, err
	}
	if err := g.config.followMoves(ctx, entries); err != nil {
		return nil, err
	}
	units := map[string]*program.Unit{}
	for path, e := range entries {
		file := func(base string) *source.File { return g.config.importedFile(ctx, e, base) }
		u := e.Unit(file, func() (*object.Archive, error) { return g.openImport(e) })
		if e.HasEvidence {
			a, err := u.Archive()
			if err == nil {
				u.Evidence, err = output.Decode(a.Member(archive.Evidence))
			}
			if err != nil {
				return nil, importError(path, err)
			}
		}
		units[path] = u
	}
	for path, u := range units {
		u.Imports = host.Select(units, entries[path].Imports)
	}
	return units, nil
}

// openImport opens the archive of an import. That of an indirect one is looked up
// in the build cache. A nil archive leaves unproven whatever depends on its code.
func (g *gatedCompile) openImport(e *manifestEntry) (*object.Archive, error) {
	if i := slices.Index(g.entry.Imports, e.Path); i >= 0 {
		return object.Open(g.archives[i])
	}
	if e.ActionID == "" || !g.config.FollowCalls && !g.unit.Directives {
		return nil, nil
	}
	name, found := findArchive(e.ActionID, g.call.WorkDir())
	switch {
	case found:
		return object.Open(name)
	case g.config.FollowCalls:
		return nil, fmt.Errorf("reading the import %s: its archive is no longer in the build cache: build again", e.Path)
	}
	return nil, nil
}

// refuse fails a build that is not of the code that ships, or says once that it is not judged.
func (g *gatedCompile) refuse(flag string) error {
	if !g.opts.SkipDebugBuilds {
		return fmt.Errorf("%s is built with %s, which is not the code that ships: gate a build without it, or let this one through with -toolexec='gcgate -skip-debug-builds'", g.unit.Path, flag)
	}
	// Of all the compiles of a build, only the first can make this folder.
	first := true
	if dir := g.call.WorkDir(); dir != "" {
		first = !os.IsExist(os.Mkdir(filepath.Join(dir, "gcgate-unjudged"), 0o777))
	}
	if first {
		fmt.Fprintf(g.stderr, "gcgate: not checked: code built with %s is not the code that ships\n", flag)
	}
	return nil
}

// writeManifest adds to the archive what the package's importers have to know.
func (g *gatedCompile) writeManifest(files []compiler.File) error {
	if g.unit.Directives {
		directives, err := g.unit.Source.Directives()
		if err != nil {
			return err
		}
		g.entry.DirectiveDigest = directiveDigest(directives)
	}
	// An action ID changes with every edit, and so has all importers compiled again.
	// It is therefore stored only if calls are followed, or for a dependency, which seldom
	// changes. The latter serves a directive in an overlay, which FollowCalls cannot see.
	if g.config.FollowCalls || !g.unit.Main {
		g.entry.ActionID, _, _ = strings.Cut(g.call.Value("buildid"), "/")
	}
	// The same goes for checksums. The standard library needs none, as it moves with GOROOT.
	if g.entry.ActionID != "" && !g.unit.Std {
		g.entry.Checksums = map[string]uint32{}
		for _, f := range files {
			// A file that an overlay replaces needs none, since its text is in the entry.
			if src, err := os.ReadFile(f.Path); err == nil && g.entry.Overlaid[filepath.Base(f.Path)] == nil {
				g.entry.Checksums[filepath.Base(f.Path)] = crc32.ChecksumIEEE(src)
			}
		}
	}
	g.entry.HasEvidence = g.config.FollowCalls && (g.unit.Has(output.Listing) || g.unit.Has(output.Messages))
	if g.entry.HasEvidence {
		if err := archive.Append(g.call.Archive(), archive.Evidence, g.unit.Evidence.Encode()); err != nil {
			return err
		}
	}
	if err := g.manifest.add(g.entry, g.config.root()); err != nil {
		return err
	}
	return archive.Append(g.call.Archive(), archive.Manifest, g.manifest.encode())
}

// directiveDigest covers what the directives say, and the lines that they apply to.
// It holds no folder, so that checkouts in different places agree on it.
func directiveDigest(directives []source.Directive) string {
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
