package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gcgate/gcgate/internal/atomicfile"
	"github.com/gcgate/gcgate/internal/command/starter"
	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/format"
	"github.com/gcgate/gcgate/internal/host"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/judge"
	"github.com/gcgate/gcgate/internal/wording"
	"github.com/gcgate/gcgate/policy"
)

type initFlags struct {
	build   *buildFlags
	policy  string
	percent float64
}

func initCommand() command {
	return command{
		name:    "init",
		usage:   "[-profile FILE] [go build flags] [packages]",
		summary: "write a first policy that passes today",
		help: "It picks the hot functions of a CPU profile, or without a profile the functions that loops rely on.\n" +
			"For each it requires the checks that hold today. It writes gcgate.toml at the root of the module,\n" +
			"and never overwrites a file.",
		setup: func(flags *flag.FlagSet) action {
			f := &initFlags{build: addBuildFlags(flags)}
			f.build.opts.NoPolicy = true
			flags.StringVar(&f.policy, "policy", "", "write the policy to `FILE`")
			flags.StringVar(&f.build.profileName, "profile", "", "pick functions by the pprof CPU profile `FILE`")
			flags.Float64Var(&f.percent, "percent", policy.DefaultHotPercent, "pick the hottest functions, up to `N` percent of the packages' samples (default 80)")
			return f.run
		},
	}
}

// run writes the policy. It looks for an existing file twice: first to spare the
// user a long build, and then as it creates the file, in case one has appeared.
func (f *initFlags) run(ctx context.Context, s streams, patterns []string) error {
	if valid := f.percent > 0 && f.percent <= 100; !valid {
		return errors.New("-percent must be above 0 and at most 100")
	}
	if f.build.profileName == "" && f.percent != policy.DefaultHotPercent {
		return errors.New("-percent needs -profile")
	}
	opts, err := f.build.options(s, patterns)
	if err != nil {
		return err
	}
	session, err := driver.Open(ctx, opts)
	if err != nil {
		return err
	}
	w := session.Workspace
	file := cmp.Or(w.PolicyFile(f.policy), filepath.Join(w.Root, policy.FileName))
	exists := fmt.Errorf("%s exists, and init never overwrites: edit it, or name a new file with -policy", finding.Relative(w.Cwd, file))
	if _, err := os.Lstat(file); err == nil {
		return exists
	} else if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return err
	}
	draft, err := f.draft(ctx, session, opts, filepath.Dir(file))
	if err != nil {
		return err
	}
	err = atomicfile.Create(file, draft.Text)
	if errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	fmt.Fprintf(s.stdout, "wrote %s: %s on %s\n", finding.Relative(w.Cwd, file), wording.Quantity(draft.Rules, "rule", "rules"), wording.Quantity(draft.Funcs, "function", "functions"))
	for _, why := range draft.LeftOut {
		fmt.Fprintln(s.stdout, "left out", format.EscapeText(why))
	}
	next := "next: read it, commit it, and run gcgate check"
	if draft.NeedsTests {
		next += " -test"
	}
	if flags := opts.BuildFlags; len(flags) > 0 {
		next += " " + format.EscapeText(strings.Join(flags, " "))
	}
	if draft.Result.Failed() {
		next = "its rules hold, but directives in the source do not: gcgate check shows those that no baseline accepts yet"
	}
	_, err = fmt.Fprintln(s.stdout, next)
	return err
}

// draft returns a policy for the folder dir. The tests are compiled only if package starter asks for them.
func (f *initFlags) draft(ctx context.Context, session *driver.Session, opts driver.Options, dir string) (*starter.Draft, error) {
	request := starter.Request{Dir: dir, Percent: f.percent, Profile: f.build.profile}
	if request.Profile != nil {
		request.ProfileName = finding.Relative(dir, host.Abs(opts.Dir, f.build.profileName))
	}
	plain, err := withBuild(ctx, request, session)
	if err != nil {
		return nil, err
	}
	if !opts.Test {
		plain.WithTests = func() (starter.Request, error) {
			opts.Test = true
			session, err := driver.Open(ctx, opts)
			if err != nil {
				return request, err
			}
			return withBuild(ctx, request, session)
		}
	}
	return starter.New(plain)
}

// withBuild compiles the packages of a session for a request.
func withBuild(ctx context.Context, r starter.Request, session *driver.Session) (starter.Request, error) {
	built, err := session.Load(ctx)
	if err != nil {
		return r, err
	}
	r.Build = built.Build
	r.Judge = func(p *policy.Policy) (*finding.Result, error) {
		session.Gates = judge.Gates{{Policy: p}}
		return built.Judge(ctx)
	}
	r.Units, err = built.Named()
	return r, err
}
