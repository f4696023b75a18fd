package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// This file holds the scenarios that bring their own input.

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

const goMod = "module example.com/synthetic\n\ngo 1.26\n"

// passThrough times the wrapper in front of an empty program, less that program.
func (b *bench) passThrough() {
	dir := filepath.Join(b.temp, "empty")
	stopOn(writeFiles(dir, map[string]string{"go.mod": goMod, "main.go": "package main\n\nfunc main() {}\n"}))
	tool := filepath.Join(dir, "asm")
	b.do("go", "build", "-C", dir, "-o", tool)
	times := b.measure(20, 200*b.runs, job{argv: []string{b.gcgate, tool}}, job{argv: []string{tool}})
	timeRow("wrapper pass-through, time added", times[0]-times[1], "an empty Go program", times[1])
}

// scale compares warm checks of generated modules that differ tenfold in one way.
func (b *bench) scale() {
	compare := func(what string, n int, generate func(n int) map[string]string) {
		small, large := b.warmCost(generate(n)), b.warmCost(generate(10*n))
		scenario, other := fmt.Sprintf("check, %d %s, ", 10*n, what), fmt.Sprint(n)
		timeRow(scenario+"time", large.elapsed, other, small.elapsed)
		sizeRow(scenario+"memory", large.memory, other, small.memory)
		sizeRow(scenario+"output", large.output, other, small.output)
	}
	compare("packages", 40, func(n int) map[string]string { return generate(n, 100, 40) })
	compare("functions in each package", 100, func(n int) map[string]string { return generate(40, n, 40) })
	compare("rules", 40, func(n int) map[string]string { return generate(40, 100, n) })
	compare("escapes in one function", 5000, manyEscapes)
	compare("calls in a chain that allocates", 500, func(n int) map[string]string { return allocatingCalls(n, false) })
	compare("mutually recursive functions", 60, func(n int) map[string]string { return allocatingCalls(n, true) })
	compare("stale rules and functions", 500, staleRules("funcs = 'Decode%d'\nrequire = 'nobounds'"))
	compare("stale globs and functions", 500, staleRules("funcs = '*Decode%d*'\nrequire = 'nobounds'"))
	compare("stale callees and functions", 500, staleRules("funcs = 'Recode%d'\nforbid_calls = 'synthetic.Decode%[1]d'"))
}

// A cost is what a check takes, and prints. Sizes are in bytes.
type cost struct {
	elapsed        time.Duration
	memory, output float64
}

func (b *bench) warmCost(files map[string]string) cost {
	check := b.command("check", "-o", "findings.txt")
	check.dir = must(os.MkdirTemp(b.temp, "scale"))
	stopOn(writeFiles(check.dir, files))
	elapsed := b.measure(1, b.runs, check)[0]
	findings := must(os.Stat(filepath.Join(check.dir, "findings.txt")))
	return cost{elapsed, b.peakMemory(check), float64(findings.Size())}
}

func onePackage(policy, src string) map[string]string {
	return map[string]string{"go.mod": goMod, "gcgate.toml": policy, "a.go": "package synthetic\n\nvar Keep *int\n\n" + src}
}

// repeat joins the texts for 0 up to n.
func repeat(n int, text func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(text(i))
	}
	return all.String()
}

func manyEscapes(n int) map[string]string {
	return onePackage("[[rule]]\npackages = '.'\nrequire = 'noescape'\n", "func F() {\n"+strings.Repeat("\tKeep = new(int)\n", n)+"}\n")
}

// allocatingCalls returns n functions under noalloc, each of which calls the next.
// The last allocates or, in a ring, they all do and the last calls the first.
func allocatingCalls(n int, ring bool) map[string]string {
	return onePackage("[[rule]]\npackages = '.'\nrequire = 'noalloc'\n", repeat(n, func(i int) string {
		var body string
		if ring || i == n-1 {
			body = "\tKeep = new(int)\n"
		}
		if ring || i < n-1 {
			body += fmt.Sprintf("\tif depth > 0 {\n\t\tF%d(depth - 1)\n\t}\n", (i+1)%n)
		}
		return fmt.Sprintf("//go:noinline\nfunc F%d(depth int) {\n%s}\n\n", i, body)
	}))
}

func staleRules(keys string) func(n int) map[string]string {
	return func(n int) map[string]string {
		policy := repeat(n, func(i int) string { return fmt.Sprintf("[[rule]]\npackages = './...'\n"+keys+"\n", i) })
		return onePackage(policy, repeat(n, func(i int) string { return fmt.Sprintf("func Recode%d() int { return %[1]d }\n", i) }))
	}
}

// generate returns a module in which every rule selects a function in every package.
func generate(packages, funcs, rules int) map[string]string {
	policy := "[[rule]]\npackages = './...'\nrequire = ['inline', 'nobounds', 'noescape']\n" + repeat(rules, func(r int) string {
		return fmt.Sprintf("[[rule]]\npackages = './...'\nfuncs = 'F%d'\nmax_cost = %d\n", r%funcs, 80+r)
	})
	files := map[string]string{"go.mod": goMod, "gcgate.toml": policy}
	for p := range packages {
		files[fmt.Sprintf("p%d/a.go", p)] = fmt.Sprintf("package p%d\n", p) + repeat(funcs, func(f int) string {
			return fmt.Sprintf("\nfunc F%d(s []int) (n int) {\n\tfor _, v := range s {\n\t\tn += v * %d\n\t}\n\treturn n\n}\n", f, f+p)
		})
	}
	return files
}
