package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// This file holds the scenarios that run on the user's module.

// Runs of a few milliseconds need more samples for a steady median.
const shortRunFactor = 7

// list does all that go build does, but links nothing.
var list = job{name: "go list -export -deps", argv: []string{"go", "list", "-export", "-deps", "./..."}}

func (b *bench) command(name string, args ...string) job {
	return job{name: name, argv: slices.Concat([]string{b.gcgate, name}, args), mayFail: true}
}

func plain(flagsAndPatterns ...string) job {
	return job{name: "go build", argv: append([]string{"go", "build"}, flagsAndPatterns...)}
}

func (b *bench) gated(patterns ...string) job {
	return plain(append([]string{"-toolexec='" + b.gcgate + "'"}, patterns...)...)
}

// checkAndPeers returns gcgate check, go build and, if there is one, gcassert.
func (b *bench) checkAndPeers(patterns ...string) []job {
	jobs := []job{b.command("check", patterns...), plain(patterns...)}
	if b.gcassert != "" {
		jobs = append(jobs, job{name: "gcassert", argv: append([]string{b.gcassert}, patterns...), mayFail: true})
	}
	return jobs
}

// forgetful runs j with nothing remembered but the go command's cache.
func (b *bench) forgetful(j job) job {
	userCache := filepath.Join(b.temp, "user-cache")
	j.env = append(j.env, "GOCACHE="+b.do("go", "env", "GOCACHE"), "XDG_CACHE_HOME="+userCache)
	j.before = func() { stopOn(os.RemoveAll(userCache)) }
	return j
}

// first is the order in CI: go build, and then the gate.
func (b *bench) first() {
	noalloc := b.command("check", "-policy", b.noallocPolicy(), "./...")
	b.compare("first check ./... after a build", 1, b.runs, b.forgetful(b.command("check", "./...")), list)
	b.compare("the same with noalloc into std", 1, b.runs, b.forgetful(noalloc), list)
	fmt.Printf("| its peak memory | %.0f MB | | | |\n", b.peakMemory(noalloc)/1e6)
	if covered := b.layout.covered; b.gcassert != "" {
		editAndBuild := func() {
			b.edit(covered...)()
			b.do(plain(covered...).argv...)
		}
		jobs := withBefore(editAndBuild, b.checkAndPeers(covered...)...)
		b.compare("first check of the packages with rules, after an edit and a build", 0, b.runs, jobs[0], jobs[2])
	}
}

func (b *bench) warm() {
	b.compare("check, nothing changed", 1, shortRunFactor*b.runs, b.checkAndPeers(b.layout.covered...)...)
}

func (b *bench) policyEdit() {
	b.compare("check, policy edited", 1, shortRunFactor*b.runs, withBefore(b.editPolicy, b.checkAndPeers(b.layout.covered...)...)...)
	b.write("gcgate.toml", b.layout.policy)
}

func (b *bench) ruledEdit() {
	pattern := b.layout.ruled
	b.compare("check, edit in a package with rules ("+pattern+")", 1, b.runs, withBefore(b.edit(pattern), b.command("check", pattern), plain(pattern))...)
	b.compare("-toolexec, the same edit", 1, b.runs, withBefore(b.edit(pattern), b.gated(pattern), plain(pattern))...)
}

func (b *bench) otherEdits() {
	compare := func(what, pattern string) {
		if pattern != "" {
			// The packages that make demands have to be named to gcassert, which otherwise checks nothing.
			jobs := b.checkAndPeers(append([]string{pattern}, b.layout.covered...)...)
			b.compare(fmt.Sprintf("check, edit in a package %s (%s)", what, pattern), 1, b.runs, withBefore(b.edit(pattern), jobs...)...)
		}
	}
	compare("that only calls", b.layout.caller)
	compare("that ruled ones import", b.layout.below)
	compare("that nothing concerns", b.layout.unconcerned)
}

func (b *bench) commands() {
	facts, policy := filepath.Join(b.temp, "facts"), filepath.Join(b.module, "bench-init.toml")
	compare := func(name string, j job) {
		j.before = func() { stopOn(os.RemoveAll(policy)) }
		b.compare(name+", nothing changed", 1, b.runs, j, list)
	}
	compare("check ./...", b.command("check"))
	compare("facts", b.command("facts", "-o", facts))
	compare("explain", b.command("explain", b.layout.ruled, b.layout.function.Name))
	compare("diff of two folders", b.command("diff", facts, facts))
	compare("report", b.command("report", "-o", filepath.Join(b.temp, "report.html")))
	compare("init", b.command("init", "-policy", policy))
}

// diff compares the module with its previous commit, once both have been built.
func (b *bench) diff() {
	if _, err := os.Stat(filepath.Join(b.module, ".git")); err != nil {
		return // There is no revision to compare with.
	}
	// Other scenarios leave edits behind.
	b.do("git", "clean", "-fq", "--", "*bench_edit.go")
	diff := b.command("diff", "HEAD~1")
	b.compare("diff HEAD~1, messages cached", 1, b.runs, diff, list)
	b.compare("diff HEAD~1, with the compiles for messages", 0, 1, b.forgetful(diff), list)
}

func (b *bench) cold() {
	cache, patterns := filepath.Join(b.temp, "cold-cache"), []string{b.layout.ruled, "./benchstd"}
	env := []string{"GOCACHE=" + cache, "XDG_CACHE_HOME=" + cache, "GCGATE_POLICY=" + b.noallocPolicy()}
	jobs := withBefore(func() { stopOn(os.RemoveAll(cache)) }, b.command("check", patterns...), b.gated(patterns...), plain(patterns...))
	for i := range jobs {
		jobs[i].env = env
	}
	times := b.measure(0, max(b.runs/3, 1), jobs...)
	timeRow("cold check with noalloc", times[0], "go build", times[2])
	timeRow("cold -toolexec with noalloc", times[1], "go build", times[2])
}

// bazel compares builds with and without the aspect's verdicts. The module must
// also be a workspace whose .bazelrc turns the aspect on.
func (b *bench) bazel() {
	must(os.Stat(filepath.Join(b.module, "MODULE.bazel")))
	defer b.do("bazel", "clean", "--expunge") // This also stops the server.
	gated := job{argv: []string{"bazel", "build", "--disk_cache=", "//..."}}
	ungated := job{name: "bazel build --norun_validations", argv: append(slices.Clone(gated.argv), "--norun_validations")}
	// The edit goes into a file that is there, since BUILD files list their sources.
	edit := func() {
		b.edited++
		name := b.layout.function.File
		stopOn(os.WriteFile(name, fmt.Appendf(must(os.ReadFile(name)), "\nfunc benchEdit%d() {}\n", b.edited), 0o666))
	}
	// The first command also unpacks Bazel and the SDK.
	b.do("bazel", "build", "--nobuild", "//...")
	b.compare("Bazel, first build", 0, 1, withBefore(func() { b.do("bazel", "clean") }, gated, ungated)...)
	b.compare("Bazel, nothing changed", 1, b.runs, gated, ungated)
	b.compare("Bazel, policy edited", 1, b.runs, withBefore(b.editPolicy, gated, ungated)...)
	b.compare("Bazel, edit in a package with rules", 1, b.runs, withBefore(edit, gated, ungated)...)
}
