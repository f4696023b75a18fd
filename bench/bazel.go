package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// bazel compares builds with and without the aspect's verdicts. The module must
// also be a workspace whose .bazelrc turns the aspect on.
func (b *bench) bazel() (err error) {
	if _, err := os.Stat(filepath.Join(b.module, "MODULE.bazel")); err != nil {
		return fmt.Errorf("the module is not a Bazel workspace: %w", err)
	}
	bazel := func(args ...string) job { return job{argv: append([]string{"bazel"}, args...)} }
	clean := func(flags ...string) error {
		_, err := b.once(bazel(append([]string{"clean"}, flags...)...))
		return err
	}
	// This also stops the server.
	defer func() { err = errors.Join(err, clean("--expunge")) }()
	gated := bazel("build", "--disk_cache=", "//...")
	ungated := job{name: "bazel build --norun_validations", argv: append(slices.Clone(gated.argv), "--norun_validations")}
	// The first command also unpacks Bazel and the SDK.
	if _, err := b.once(bazel("build", "--nobuild", "//...")); err != nil {
		return err
	}
	if err := b.compare("Bazel, first build", 0, 1, withBefore(func() error { return clean() }, gated, ungated)...); err != nil {
		return err
	}
	for _, c := range []struct {
		scenario string
		before   func() error
	}{
		{"Bazel, nothing changed", nil},
		{"Bazel, policy edited", b.addRule},
		{"Bazel, edit in a package with rules", b.editRuled},
	} {
		if err := b.compare(c.scenario, 1, b.runs, withBefore(c.before, gated, ungated)...); err != nil {
			return err
		}
	}
	return nil
}

// editRuled adds to a file that is there, since BUILD files list their sources.
func (b *bench) editRuled() error {
	b.edited++
	return appendTo(filepath.Join(b.layout.ruled.Dir, b.layout.file), fmt.Sprintf("\nfunc benchEdit%d() {}\n", b.edited))
}
