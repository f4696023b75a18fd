package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/cost"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/host/capture"
	"github.com/gcgate/gcgate/internal/program"
)

// weigh returns a breakdown, or nil, for each request.
func (b *Build) weigh(ctx context.Context, requests []program.CostRequest) ([]*cost.Breakdown, error) {
	memo, err := b.session.openMemo()
	if err != nil {
		return nil, err
	}
	// The instances that other packages compile are under the key nil.
	funcs, indexes := map[*program.Unit][]cost.Func{}, map[*program.Unit][]int{}
	var instances []program.CostRequest
	for i, r := range requests {
		if r.Home != r.Compiler {
			// The go command refuses an overlay there.
			if rel, err := filepath.Rel(b.session.env.GOMODCACHE, r.Home.Dir); err == nil && filepath.IsLocal(rel) {
				continue
			}
			instances, r.Home = append(instances, r), nil
		}
		funcs[r.Home], indexes[r.Home] = append(funcs[r.Home], r.Func), append(indexes[r.Home], i)
	}
	results, errs := make([]*cost.Breakdown, len(requests)), []error(nil)
	accept := func(u *program.Unit, data []byte) bool {
		var answer capture.Costs
		if json.Unmarshal(data, &answer) != nil {
			return false
		}
		for i, breakdown := range answer.Breakdowns {
			results[indexes[u][i]] = breakdown
		}
		if answer.Failure != "" {
			errs = append(errs, fmt.Errorf("%s: %s", u.ID, answer.Failure))
		}
		return answer.Failure == ""
	}
	key := func(p *Package) string { return fmt.Sprint(p.listed.BuildID, funcs[p.Unit]) }
	orders := map[*Package]capture.Order{}
	for _, p := range b.Packages {
		if funcs[p.Unit] != nil && !accept(p.Unit, memo.get(key(p))) {
			orders[p] = capture.Order{Costs: funcs[p.Unit]}
		}
	}
	err = b.order(ctx, orders, func(p *Package, data []byte) error {
		if accept(p.Unit, data) {
			memo.put(key(p), data)
		}
		return nil
	})
	if instances != nil && err == nil {
		var breakdowns []*cost.Breakdown
		breakdowns, err = b.weighInstances(ctx, instances, funcs[nil])
		for i, breakdown := range breakdowns {
			results[indexes[nil][i]] = breakdown
		}
	}
	return results, errors.Join(append(errs, err)...)
}

// weighInstances builds with the copies in place, since they reach the packages
// that instantiate them only through export data.
func (b *Build) weighInstances(ctx context.Context, requests []program.CostRequest, funcs []cost.Func) (_ []*cost.Breakdown, err error) {
	files, opts := map[string][]byte{}, b.session.opts
	isCompiler := func(u *program.Unit) bool {
		return slices.ContainsFunc(requests, func(r program.CostRequest) bool { return r.Compiler.ID == u.ID })
	}
	for _, r := range requests {
		for _, f := range r.Home.Source.Files {
			if files[f.Path], err = f.Read(); err != nil {
				return nil, err
			}
		}
	}
	// A variant exists only for the sake of the package that the user has named.
	if !slices.ContainsFunc(requests, func(r program.CostRequest) bool {
		return r.Compiler.ID != r.Compiler.Path || r.Compiler.Path == "command-line-arguments"
	}) {
		opts.Patterns, opts.Test = nil, false
		for _, r := range requests {
			opts.Patterns = append(opts.Patterns, r.Compiler.Path)
		}
		opts.Patterns = slices.Compact(slices.Sorted(slices.Values(opts.Patterns)))
	}
	dir, err := os.MkdirTemp("", "gcgate-")
	if err != nil {
		return nil, err
	}
	defer removeTemp(dir)
	return cost.Measure(files, funcs, func(replaced map[string][]byte) (messages []output.Message, err error) {
		changed, err := b.loadChanged(ctx, opts, Change{Files: replaced}, dir)
		if err != nil {
			return nil, err
		}
		compilers := slices.DeleteFunc(slices.Clone(changed.Units), func(u *program.Unit) bool { return !isCompiler(u) })
		if err := changed.Require(compilers, output.Verdicts); err != nil {
			return nil, err
		}
		for _, u := range compilers {
			messages = append(messages, u.Evidence.Messages...)
		}
		return messages, nil
	})
}
