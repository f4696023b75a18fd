package driver

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
)

// fetchCosts implements the FetchCosts of a program.Build. It returns what it could get
// along with any error, since costs only improve hints.
func (b *Build) fetchCosts(ctx context.Context, requests []program.CostRequest) ([]*cost.Breakdown, error) {
	groups, results := host.GroupCosts(requests)
	wanted := map[*program.Unit]capture.Request{}
	for u, group := range groups {
		wanted[u] = capture.Request{Costs: group.Funcs}
	}
	err := b.ask(ctx, wanted, func(u *program.Unit, answer []byte) error {
		breakdowns, err := capture.DecodeCosts(answer)
		groups[u].Fill(breakdowns)
		return err
	})
	return results, errors.Join(err, b.weighInstances(ctx, groups[nil]))
}

// weighInstances gets the costs of generic functions that one package declares
// and another compiles.
//
// Package cost works by compiling edited copies of a function. Here the copies
// reach the compiling package only through export data, so both packages are
// built again, with the copies in an overlay.
func (b *Build) weighInstances(ctx context.Context, group host.CostGroup) error {
	files := map[string][]byte{}
	compilers := map[string]bool{}
	byPath := true
	for i, r := range group.Requests {
		// The go command refuses an overlay in the module cache. Package cost passes over an empty Func.
		if _, cached := host.Within(b.session.env.GOMODCACHE, r.Home.Dir); cached {
			group.Funcs[i] = cost.Func{}
			continue
		}
		for _, f := range r.Home.Source.Files {
			src, err := f.Read()
			if err != nil {
				return err
			}
			files[f.Path] = src
		}
		compilers[r.Compiler.ID] = true
		// A variant cannot be named. It is built only through the user's own patterns.
		byPath = byPath && r.Compiler.ID == r.Compiler.Path && r.Compiler.Path != "command-line-arguments"
	}
	if len(compilers) == 0 {
		return nil
	}
	opts := b.session.opts
	if byPath {
		opts.Patterns = slices.Sorted(maps.Keys(compilers))
		opts.Test = false
	}
	dir, err := host.TempDir("")
	if err != nil {
		return err
	}
	defer host.RemoveTemp(dir)
	breakdowns, err := cost.Measure(files, group.Funcs, func(replaced map[string][]byte) (messages []output.Message, err error) {
		changed, err := b.loadChanged(ctx, opts, Change{Files: replaced}, dir)
		if err != nil {
			return nil, err
		}
		units := slices.DeleteFunc(slices.Clone(changed.Units), func(u *program.Unit) bool { return !compilers[u.ID] })
		if err := changed.Require(units, output.Verdicts); err != nil {
			return nil, err
		}
		for _, u := range units {
			messages = append(messages, u.Evidence.Messages...)
		}
		return messages, nil
	})
	group.Fill(breakdowns)
	return err
}
