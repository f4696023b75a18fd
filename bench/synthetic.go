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

	"github.com/gcgate/gcgate/internal/gcout"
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
	output, err := b.command(build).CombinedOutput()
	if err != nil {
		return fmt.Errorf("compiling go/types: %w", err)
	}
	fastest := time.Hour
	for range b.runs {
		start := time.Now()
		if _, err := gcout.Parse(bytes.NewReader(output), runtime.GOARCH); err != nil {
			return err
		}
		fastest = min(fastest, time.Since(start))
	}
	megabytes := float64(len(output)) / 1e6
	fmt.Printf("| parsing the %.0f MB that go/types prints | %.0f MB/s | | | |\n", megabytes, megabytes/fastest.Seconds())

	// A flag that no cache has seen forces the compile.
	unseen := fmt.Sprintf("-gcflags=-D=/bench%d", time.Now().UnixNano())
	peak, err := b.peakMemory(job{argv: []string{b.gcgate, "facts", "-o", filepath.Join(b.temp, "types"), unseen, "go/types"}, dir: b.temp}, "-capture")
	fmt.Printf("| the wrapper's peak memory on go/types | %.0f MB | | | |\n", peak/1e6)
	return err
}

// scale compares warm checks of generated modules that differ tenfold in one way.
func (b *bench) scale() error {
	type shape struct{ packages, funcs, rules int }
	base := shape{40, 100, 40}
	measure := func(s shape) (elapsed time.Duration, peak float64, err error) {
		dir := filepath.Join(b.temp, fmt.Sprint("scale-", s.packages, "-", s.funcs, "-", s.rules))
		if err := writeFiles(dir, generate(s.packages, s.funcs, s.rules)); err != nil {
			return 0, 0, err
		}
		check := job{argv: []string{b.gcgate, "check"}, dir: dir}
		samples, err := b.measure(1, b.runs, check)
		if err != nil {
			return 0, 0, err
		}
		peak, err = b.peakMemory(check, "check")
		return samples[0].elapsed, peak, err
	}
	baseTime, basePeak, err := measure(base)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		what string
		shape
	}{
		{"packages", shape{10 * base.packages, base.funcs, base.rules}},
		{"functions", shape{base.packages, 10 * base.funcs, base.rules}},
		{"rules", shape{base.packages, base.funcs, 10 * base.rules}},
	} {
		elapsed, peak, err := measure(c.shape)
		if err != nil {
			return err
		}
		other := fmt.Sprintf("%d packages of %d functions, %d rules", base.packages, base.funcs, base.rules)
		row("check, 10 times the "+c.what+", time", seconds(elapsed), other, seconds(baseTime), float64(elapsed)/float64(baseTime))
		row("check, 10 times the "+c.what+", memory", fmt.Sprintf("%.0f MB", peak/1e6), other, fmt.Sprintf("%.0f MB", basePeak/1e6), peak/basePeak)
	}
	return nil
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
