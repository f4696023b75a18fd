package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/host/driver"
)

// This file holds the scenarios that run on the user's module.

// Runs of a few milliseconds need more samples for a steady median.
const shortRunFactor = 7

func (b *bench) check(patterns ...string) job {
	return job{argv: append([]string{b.gcgate, "check"}, patterns...), mayFail: true}
}

func plain(flagsAndPatterns ...string) job {
	return job{name: "go build", argv: append([]string{"go", "build"}, flagsAndPatterns...)}
}

func (b *bench) gated(patterns ...string) job {
	return plain(append([]string{"-toolexec='" + b.gcgate + "'"}, patterns...)...)
}

func (b *bench) peers(patterns ...string) []job {
	jobs := []job{plain(patterns...)}
	if b.gcassert != "" {
		jobs = append(jobs, job{name: "gcassert", argv: append([]string{b.gcassert}, patterns...), mayFail: true})
	}
	return jobs
}

func withBefore(before func() error, jobs ...job) []job {
	for i := range jobs {
		jobs[i].before = before
	}
	return jobs
}

func (b *bench) warm() error {
	covered := b.layout.covered
	return b.compare("check, nothing changed", 1, shortRunFactor*b.runs, append([]job{b.check(covered...)}, b.peers(covered...)...)...)
}

// addRule changes the policy's meaning, in a way that holds and needs no messages.
func (b *bench) addRule() error {
	b.edited++
	rule := fmt.Sprintf("\n[[rule]]\npackages = %q\nfuncs = %q\nmax_frame = %d\n", b.pattern(b.layout.ruled), b.layout.function, 1<<20+b.edited)
	return os.WriteFile(b.policyFile(), append(slices.Clip(b.layout.policy), rule...), 0o666)
}

func (b *bench) policyFile() string { return filepath.Join(b.module, "gcgate.toml") }

func (b *bench) policyEdit() error {
	check := b.check(b.layout.covered...)
	check.before = b.addRule
	err := b.compare("check, policy edited", 1, shortRunFactor*b.runs, append([]job{check}, b.peers(b.layout.covered...)...)...)
	return errors.Join(err, os.WriteFile(b.policyFile(), b.layout.policy, 0o666))
}

func (b *bench) ruledEdit() error {
	edit, err := b.editor(b.layout.ruled)
	if err != nil {
		return err
	}
	pattern := b.pattern(b.layout.ruled)
	return errors.Join(
		b.compare("check, edit in a package with rules ("+pattern+")", 1, b.runs, withBefore(edit, b.check(pattern), plain(pattern))...),
		b.compare("-toolexec, the same edit", 1, b.runs, withBefore(edit, b.gated(pattern), plain(pattern))...))
}

func (b *bench) otherEdits() error {
	l := b.layout
	for _, e := range []struct {
		what string
		pkg  *driver.Package
	}{{"that only calls", l.caller}, {"that ruled ones import", l.below}, {"that nothing concerns", l.unconcerned}} {
		if e.pkg == nil {
			continue
		}
		edit, err := b.editor(e.pkg)
		if err != nil {
			return err
		}
		// The packages that make demands have to be named to gcassert, which otherwise checks nothing.
		patterns := append([]string{b.pattern(e.pkg)}, l.covered...)
		jobs := append([]job{b.check(patterns...)}, b.peers(patterns...)...)
		scenario := fmt.Sprintf("check, edit in a package %s (%s)", e.what, patterns[0])
		if err := b.compare(scenario, 1, b.runs, withBefore(edit, jobs...)...); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) commands() error {
	out := func(name string) string { return filepath.Join(b.temp, name) }
	gcgate := func(name string, args ...string) job {
		return job{name: name, argv: append([]string{b.gcgate}, args...), mayFail: true}
	}
	starter := gcgate("init", "init", "-policy", filepath.Join(b.module, "bench-init.toml"))
	starter.before = func() error { return os.RemoveAll(filepath.Join(b.module, "bench-init.toml")) }
	jobs := []job{
		{argv: []string{"go", "list", "-export", "./..."}}, // Unlike go build, it links nothing.
		gcgate("check ./...", "check"),
		gcgate("facts", "facts", "-o", out("facts")),
		gcgate("explain", "explain", b.pattern(b.layout.ruled), b.layout.function),
		gcgate("diff of two folders", "diff", out("facts"), out("facts")),
		gcgate("report", "report", "-o", out("report.html")),
		starter,
	}
	samples, err := b.measure(1, b.runs, jobs...)
	if err != nil {
		return err
	}
	for _, s := range samples[1:] {
		row(s.name+", nothing changed", seconds(s.elapsed), "go list -export ./...", seconds(samples[0].elapsed), float64(s.elapsed)/float64(samples[0].elapsed))
	}
	return nil
}
