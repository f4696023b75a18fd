package bazel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/gcgate/gcgate/internal/audit"
	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/internal/factsfile"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/workspace"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/textfile"
)

// A Judge holds the inputs of an action that gives a verdict.
type Judge struct {
	// Root is the execution root.
	Root string
	// Summaries is a file that lists them. A target's own comes last.
	Summaries string
	// Policy is the file in which Describe left the target's part of the policy.
	Policy string
	// Embeds marks a test whose library is judged by its own target.
	Embeds bool
	// Unused is the file for the list of inputs that were not read.
	Unused string
}

// judge returns the verdict on b. Names in the policy are looked up in all, if that is not nil.
func (g *graph) judge(gates judge.Gates, b *program.Build, all audit.Catalog) (*finding.Result, error) {
	for _, gate := range gates {
		gate.Declares = g.declares
	}
	result, err := gates.Judge(b, all)
	if debug, ok := errors.AsType[*checks.DebugBuildError](err); ok {
		i := slices.IndexFunc(g.compiles, func(c *compile) bool { return c.Path == debug.Package })
		return nil, &checks.DebugBuildError{Package: g.compiles[i].summary.Label, Flag: debug.Flag}
	} else if err != nil {
		return nil, err
	}
	return result, checks.AddCosts(result, b)
}

// Target judges the packages of one target, as -toolexec would.
func (j *Judge) Target(ctx context.Context) (result *finding.Result, err error) {
	var own targetPolicy
	g, err := j.readGraph()
	if err := errors.Join(err, host.ReadJSON(j.Policy, &own)); err != nil {
		return nil, err
	}
	if own.Err != "" {
		return nil, errors.New(own.Err)
	}
	defer func() { err = errors.Join(err, os.WriteFile(j.Unused, g.unused(), 0o666)) }()
	for _, s := range g.summaries {
		own.Gates = append(own.Gates, s.Gates...)
	}
	gates, err := joinGates(g.root, own.Gates)
	if err != nil {
		return nil, err
	}
	target := g.summaries[len(g.summaries)-1]
	hasDirectives := slices.ContainsFunc(g.compiles, func(c *compile) bool { return c.Directives })
	if target.Packages[0].Embedded || !gates.HasRules() && !hasDirectives {
		return &finding.Result{Root: gates[0].Dir}, nil
	}
	if err := g.addStd(); err != nil {
		return nil, err
	}
	// No target of the user's stands for a standard package. If a rule covers one, it
	// is judged by each target that imports it and has no dependency that does.
	var inTarget, elsewhere map[*compile]bool
	if slices.ContainsFunc(g.compiles, func(c *compile) bool { return c.Std && gates.Covers(c.under(g.root)) }) {
		inTarget = g.closure(func(c *compile) bool { return c.summary == target })
		elsewhere = g.closure(func(c *compile) bool { return c.summary != target && !c.Std })
	}
	b, err := g.build(ctx, func(c *compile) bool {
		return c.summary == target && !c.Copy || c.Std && inTarget[c] && !elsewhere[c]
	})
	if err != nil {
		return nil, err
	}
	for _, u := range b.Units {
		// A test compiles its library's files again. What they have in common has been
		// judged in the library, which is the one variant that is not for a test.
		if i := slices.IndexFunc(b.Imported, func(lib *program.Unit) bool { return lib.ID == u.Path }); j.Embeds && u.Test && i >= 0 {
			u.Original = b.Imported[i]
		}
	}
	if result, err = g.judge(gates, b, nil); err != nil {
		return nil, err
	}
	stale, err := g.confirmStale(gates, target, own.Stale)
	result.Findings = append(result.Findings, stale...)
	result.Summary.Unproven += len(stale)
	return result, err
}

// Whole judges every package at once, as gcgate check does. The gates that it
// returns hold the baselines that gcgate baseline would write.
func (j *Judge) Whole(ctx context.Context, files PolicyFiles) (*finding.Result, judge.Gates, error) {
	g, err := j.readGraph()
	gates, policyErr := files.read()
	err = errors.Join(err, policyErr, g.addStd())
	for _, gate := range gates {
		err = errors.Join(err, workspace.ReadProfiles(gate.Policy, g.profileSource(false)))
	}
	if err != nil {
		return nil, nil, err
	}
	linked := g.closure(func(c *compile) bool { return !c.Std })
	b, err := g.build(ctx, func(c *compile) bool { return linked[c] && !c.Copy })
	if err != nil {
		return nil, nil, err
	}
	// A transition can build some of them for another platform.
	for _, u := range b.Units {
		a, err := u.Archive()
		if err != nil {
			return nil, nil, err
		}
		u.Target = new(a.Header())
	}
	b.Whole = true
	b.LeftOut = g.leftOutDirectives()
	result, err := g.judge(gates, b, g)
	if _, ofPolicy := errors.AsType[*textfile.Error](err); ofPolicy {
		return nil, nil, fmt.Errorf("%w\nOnly the packages in and below the deps of the test are seen", err)
	} else if err != nil {
		return nil, nil, err
	}
	_, records, err := gates.Record(b, g, judge.RecordOptions{Tests: slices.ContainsFunc(b.Units, func(u *program.Unit) bool { return u.Test })})
	for _, r := range records {
		r.Gate.Baseline = r.Gate.Baseline.With(r.Update)
	}
	return result, gates, err
}

// leftOutDirectives counts the directives in the files that build constraints exclude.
func (g *graph) leftOutDirectives() (total int) {
	byFile := map[string]int{}
	for _, c := range g.compiles {
		maps.Copy(byFile, c.Skipped)
	}
	for _, n := range byFile {
		total += n
	}
	return total
}

// WriteFacts writes the facts of a target that is not a test.
func (j *Judge) WriteFacts(ctx context.Context, w io.Writer) error {
	g, err := j.readGraph()
	if err := errors.Join(err, g.addStd()); err != nil {
		return err
	}
	own := g.summaries[len(g.summaries)-1].Packages[0]
	if own.Unjudged != "" {
		return fmt.Errorf("no facts: %w", &checks.DebugBuildError{Package: own.summary.Label, Flag: own.Unjudged})
	}
	b, err := g.build(ctx, func(c *compile) bool { return c == own })
	if err != nil {
		return err
	}
	pkg, err := host.Facts(b, b.Units[0])
	if err != nil {
		return err
	}
	return factsfile.Encode(w, pkg)
}
