package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gcgate/gcgate/internal/gc/output"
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
func (b *bench) passThrough() error {
	dir := filepath.Join(b.temp, "empty")
	if err := writeFiles(dir, map[string]string{"go.mod": goMod, "main.go": "package main\n\nfunc main() {}\n"}); err != nil {
		return err
	}
	tool := filepath.Join(dir, "asm")
	if _, err := b.once(job{argv: []string{"go", "build", "-o", tool}, dir: dir}); err != nil {
		return err
	}
	samples, err := b.measure(20, 200*b.runs, job{argv: []string{b.gcgate, tool}, dir: dir}, job{argv: []string{tool}, dir: dir})
	if err != nil {
		return err
	}
	added := samples[0].elapsed - samples[1].elapsed
	row("wrapper pass-through, time added", seconds(added), "an empty Go program", seconds(samples[1].elapsed), float64(added)/float64(samples[1].elapsed))
	return nil
}

// capture measures the parser, and the wrapper's memory, on go/types.
func (b *bench) capture() error {
	build := plain("-gcflags=-m=2 -d=ssa/check_bce/debug=1 -d=pctab=pctoinline", "go/types")
	build.dir = b.temp
	printed, err := b.command(build).CombinedOutput()
	if err != nil {
		return fmt.Errorf("compiling go/types: %w", err)
	}
	fastest := time.Hour
	for range b.runs {
		start := time.Now()
		if _, err := output.Parse(bytes.NewReader(printed), runtime.GOARCH, output.Messages|output.Listing); err != nil {
			return err
		}
		fastest = min(fastest, time.Since(start))
	}
	megabytes := float64(len(printed)) / 1e6
	fmt.Printf("| parsing the %.0f MB that go/types prints | %.0f MB/s | | | |\n", megabytes, megabytes/fastest.Seconds())

	// A flag that no cache has seen forces the compile.
	unseen := fmt.Sprintf("-gcflags=-D=/bench%d", time.Now().UnixNano())
	peak, err := b.peakMemory(job{argv: []string{b.gcgate, "facts", "-o", filepath.Join(b.temp, "types"), unseen, "go/types"}, dir: b.temp}, "-capture")
	fmt.Printf("| the wrapper's peak memory on go/types | %.0f MB | | | |\n", peak/1e6)
	return err
}

// scale compares warm checks of generated modules that differ tenfold in one way.
func (b *bench) scale() error {
	for i, c := range []struct {
		what     string
		small    int
		generate func(n int) map[string]string
	}{
		{"packages", 40, func(n int) map[string]string { return generate(n, 100, 40) }},
		{"functions in each package", 100, func(n int) map[string]string { return generate(40, n, 40) }},
		{"rules", 40, func(n int) map[string]string { return generate(40, 100, n) }},
		{"escapes in one function", 5000, manyEscapes},
		{"calls in a chain that allocates", 500, func(n int) map[string]string { return allocatingCalls(n, false) }},
		{"mutually recursive functions", 60, func(n int) map[string]string { return allocatingCalls(n, true) }},
		{"stale rules and functions", 500, staleRules("funcs = 'Decode%d'\nrequire = 'nobounds'")},
		{"stale globs and functions", 500, staleRules("funcs = '*Decode%d*'\nrequire = 'nobounds'")},
		{"stale callees and functions", 500, staleRules("funcs = 'Recode%d'\nforbid_calls = 'synthetic.Decode%[1]d'")},
	} {
		var costs [2]cost
		for k, n := range []int{c.small, 10 * c.small} {
			var err error
			if costs[k], err = b.warmCost(filepath.Join(b.temp, fmt.Sprint("scale-", i, "-", n)), c.generate(n)); err != nil {
				return err
			}
		}
		small, large := costs[0], costs[1]
		scenario, other := fmt.Sprintf("check, %d %s, ", 10*c.small, c.what), fmt.Sprint(c.small)
		row(scenario+"time", seconds(large.elapsed), other, seconds(small.elapsed), float64(large.elapsed)/float64(small.elapsed))
		row(scenario+"memory", megabytes(large.memory), other, megabytes(small.memory), large.memory/small.memory)
		row(scenario+"output", megabytes(large.output), other, megabytes(small.output), large.output/small.output)
	}
	return nil
}

// A cost is what a check takes, and prints. Sizes are in bytes.
type cost struct {
	elapsed        time.Duration
	memory, output float64
}

func (b *bench) warmCost(dir string, files map[string]string) (cost, error) {
	if err := writeFiles(dir, files); err != nil {
		return cost{}, err
	}
	output := filepath.Join(dir, "findings.txt")
	check := job{argv: []string{b.gcgate, "check", "-o", output}, dir: dir, mayFail: true}
	samples, err := b.measure(1, b.runs, check)
	if err != nil {
		return cost{}, err
	}
	info, err := os.Stat(output)
	if err != nil {
		return cost{}, err
	}
	peak, err := b.peakMemory(check, "check")
	return cost{samples[0].elapsed, peak, float64(info.Size())}, err
}

func megabytes(size float64) string { return fmt.Sprintf("%.3g MB", size/1e6) }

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
	var policy strings.Builder
	policy.WriteString("[[rule]]\npackages = \"./...\"\nrequire = [\"inline\", \"nobounds\", \"noescape\"]\n")
	for r := range rules {
		fmt.Fprintf(&policy, "[[rule]]\npackages = \"./...\"\nfuncs = \"F%d\"\nmax_cost = %d\n", r%funcs, 80+r)
	}
	files := map[string]string{"go.mod": goMod, "gcgate.toml": policy.String()}
	for p := range packages {
		var src strings.Builder
		fmt.Fprintf(&src, "package p%d\n", p)
		for f := range funcs {
			fmt.Fprintf(&src, "\nfunc F%d(s []int) (n int) {\n\tfor _, v := range s {\n\t\tn += v * %d\n\t}\n\treturn n\n}\n", f, f+p)
		}
		files[fmt.Sprintf("p%d/a.go", p)] = src.String()
	}
	return files
}
