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
	"github.com/gcgate/gcgate/policy"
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
	// SkipNames leaves out the stale names in the target's rules, and SkipCode all but those.
	SkipNames, SkipCode bool
	// Partial marks a gcgate_test whose policy also speaks of packages that it does not reach.
	Partial bool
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
	result = &finding.Result{Root: gates[0].Dir}
	target := g.summaries[len(g.summaries)-1]
	if slices.ContainsFunc(target.Packages, func(c *compile) bool { return c.Embedded }) {
		return result, nil
	}
	hasDirectives := slices.ContainsFunc(g.compiles, func(c *compile) bool { return c.Directives })
	if !j.SkipCode && (gates.HasRules() || hasDirectives) {
		if result, err = j.judgeCode(ctx, g, gates, target); err != nil {
			return nil, err
		}
	}
	if !j.SkipNames {
		addStale(result, own.Stale)
	}
	return result, nil
}

// judgeCode judges the code that target compiles, and the part of the standard library that falls to it.
func (j *Judge) judgeCode(ctx context.Context, g *graph, gates judge.Gates, target *summary) (*finding.Result, error) {
	if err := g.addStd(); err != nil {
		return nil, err
	}
	// The target of the standard library judges the packages that rules name. If rules
	// concern others, each is judged by a target that imports it and has no dependency that does.
	var inTarget, elsewhere map[*compile]bool
	if slices.ContainsFunc(g.compiles, func(c *compile) bool { return c.Std && gates.Covers(c.under(g.root)) }) {
		inTarget = g.closure(func(c *compile) bool { return c.summary == target && !c.Std })
		elsewhere = g.closure(func(c *compile) bool { return c.summary != target && !c.Std })
	}
	b, err := g.build(ctx, func(c *compile) bool {
		if c.Std && !g.isNamedStd(gates, c) {
			return inTarget[c] && !elsewhere[c]
		}
		return c.summary == target && !c.Copy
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
	return g.judge(gates, b, nil)
}

// isNamedStd reports whether c is a standard package that a rule names in full, and that
// can be judged without an importer. That is not so under a rule with when, since only
// an importer has the user's build tags.
func (g *graph) isNamedStd(gates judge.Gates, c *compile) (named bool) {
	for _, gate := range gates {
		for _, r := range gate.Rules {
			if !c.Std || !r.Covers(c.under(g.root), gate.Dir) {
				continue
			}
			if r.When != nil {
				return false
			}
			named = named || slices.ContainsFunc(r.Packages, func(pattern policy.Pattern) bool { return pattern.Text == c.Path })
		}
	}
	return named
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
	g.addDeclarations(files)
	linked := g.closure(func(c *compile) bool { return !c.Std })
	// The aspect judges a named standard package whoever imports it, so the baseline must be able to excuse it.
	b, err := g.build(ctx, func(c *compile) bool { return linked[c] && !c.Copy || !j.Partial && g.isNamedStd(gates, c) })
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
	b.LeftOut = g.leftOutDirectives()
	verdict := g.judgeWhole
	if j.Partial {
		verdict = g.judgePart
	}
	result, err := verdict(gates, b)
	if err != nil {
		return nil, nil, err
	}
	return result, gates, g.record(gates, b, &result.Summary)
}

// record brings the baselines of gates up to date, and corrects the count of unused entries.
//
// No test can know that it has every binary and every go_test. So the entries of generic
// functions, which the others may instantiate, are neither removed nor counted.
func (g *graph) record(gates judge.Gates, b *program.Build, counts *finding.Summary) error {
	b.Partial = true
	var all audit.Catalog
	if b.Whole {
		all = g
	}
	if counts.Unused > 0 {
		result, err := gates.Judge(b, all)
		if err != nil {
			return err
		}
		counts.Unused = result.Summary.Unused
	}
	_, records, err := gates.Record(b, all, judge.RecordOptions{})
	for _, r := range records {
		r.Gate.Baseline = r.Gate.Baseline.With(r.Update)
	}
	return err
}

// judgeWhole takes b for all that the policy speaks of, so any name that it lacks is stale.
func (g *graph) judgeWhole(gates judge.Gates, b *program.Build) (*finding.Result, error) {
	b.Whole = true
	result, err := g.judge(gates, b, g)
	if _, ofPolicy := errors.AsType[*textfile.Error](err); ofPolicy {
		err = fmt.Errorf("%w\nOnly the packages in and below the deps of the test are seen. If they are not meant to reach all that the policy names, set partial = True", err)
	}
	return result, err
}

// judgePart leaves alone what the policy says of packages outside b.
func (g *graph) judgePart(gates judge.Gates, b *program.Build) (*finding.Result, error) {
	result, err := g.judge(gates, b, nil)
	if err != nil {
		return nil, err
	}
	stale, err := g.staleNames(gates)
	addStale(result, stale)
	if err == nil && result.Summary == (finding.Summary{}) {
		err = judge.ErrNothingToCheck
	}
	return result, err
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
