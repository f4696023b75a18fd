package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file holds the scenarios in which gcgate has not run before.

// reachesStd goes some ten calls deep into the standard library. The test puts a shorter one in its place.
var reachesStd = `package benchstd

import (
	"bytes"
	"math"
	"sort"
	"unicode/utf8"
)

func F(text, word []byte, sorted []int) float64 {
	return math.Pow(float64(bytes.Index(text, word)+utf8.RuneCount(text)), float64(sort.SearchInts(sorted, len(text))))
}
`

// noallocPolicy adds to the module's policy a noalloc rule on a function of its
// own, whatever the verdict, and on one that is sure to reach the standard library.
func (b *bench) noallocPolicy() (name string, err error) {
	rules := fmt.Sprintf("\n[[rule]]\npackages = %q\nfuncs = %q\nrequire = 'noalloc'\nlevel = 'warning'\n", b.pattern(b.layout.ruled), b.layout.function) +
		"\n[[rule]]\npackages = './benchstd'\nrequire = 'noalloc'\n"
	name = filepath.Join(b.module, "bench-noalloc.toml")
	err = errors.Join(
		os.MkdirAll(filepath.Join(b.module, "benchstd"), 0o777),
		os.WriteFile(filepath.Join(b.module, "benchstd", "f.go"), []byte(reachesStd), 0o666),
		os.WriteFile(name, append(slices.Clip(b.layout.policy), rules...), 0o666))
	if err == nil {
		_, err = b.once(job{argv: []string{b.gcgate, "baseline", "-policy", name}})
	}
	return name, err
}

// forgetful runs j with nothing remembered but the go command's cache.
func (b *bench) forgetful(j job) (job, error) {
	goCache, err := b.command(job{argv: []string{"go", "env", "GOCACHE"}}).Output()
	userCache := filepath.Join(b.temp, "user-cache")
	j.env = append(j.env, "GOCACHE="+strings.TrimSpace(string(goCache)), "XDG_CACHE_HOME="+userCache)
	j.before = func() error { return os.RemoveAll(userCache) }
	return j, err
}

// first is the order in CI: go build, and then the gate.
func (b *bench) first() error {
	noalloc, err := b.noallocPolicy()
	if err != nil {
		return err
	}
	list := job{name: "go list -export -deps", argv: []string{"go", "list", "-export", "-deps", "./..."}}
	for _, c := range []struct {
		scenario string
		check    job
	}{
		{"first check ./... after a build", b.check("./...")},
		{"the same with noalloc into std", b.check("-policy", noalloc, "./...")},
	} {
		check, err := b.forgetful(c.check)
		if err == nil {
			err = b.compare(c.scenario, 1, b.runs, check, list)
		}
		if err != nil {
			return err
		}
	}
	peak, err := b.peakMemory(b.check("-policy", noalloc, "./..."), "check")
	if err != nil {
		return err
	}
	fmt.Printf("| its peak memory | %.0f MB | | | |\n", peak/1e6)
	return b.againstGcassert()
}

func (b *bench) againstGcassert() error {
	if b.gcassert == "" {
		return nil
	}
	var steps []func() error
	for _, p := range b.layout.coveredPackages {
		edit, err := b.editor(p)
		if err != nil {
			return err
		}
		steps = append(steps, edit)
	}
	editAndBuild := func() error {
		for _, edit := range steps {
			if err := edit(); err != nil {
				return err
			}
		}
		_, err := b.once(plain(b.layout.covered...))
		return err
	}
	jobs := withBefore(editAndBuild, b.check(b.layout.covered...), b.peers(b.layout.covered...)[1])
	return b.compare("first check of the packages with rules, after an edit and a build", 0, b.runs, jobs...)
}

func (b *bench) cold() error {
	noalloc, err := b.noallocPolicy()
	if err != nil {
		return err
	}
	cache, patterns := filepath.Join(b.temp, "cold-cache"), []string{b.pattern(b.layout.ruled), "./benchstd"}
	check, gated := b.check(patterns...), b.gated(patterns...)
	jobs := []job{check, gated, plain(patterns...)}
	for i := range jobs {
		jobs[i].env = []string{"GOCACHE=" + cache, "XDG_CACHE_HOME=" + cache, "GCGATE_POLICY=" + noalloc}
	}
	samples, err := b.measure(0, max(b.runs/3, 1), withBefore(func() error { return os.RemoveAll(cache) }, jobs...)...)
	if err != nil {
		return err
	}
	for i, scenario := range []string{"cold check with noalloc", "cold -toolexec with noalloc"} {
		row(scenario, seconds(samples[i].elapsed), "go build", seconds(samples[2].elapsed), float64(samples[i].elapsed)/float64(samples[2].elapsed))
	}
	return nil
}
