package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gcgate/gcgate/internal/gc/tables"
	"github.com/gcgate/gcgate/internal/testenv"
)

// bazelsOwnModules are the modules that Bazel 7 to 9 depend on.
const bazelsOwnModules = "abseil-cpp apple_support bazel_features buildozer platforms protobuf rules_apple rules_cc " +
	"rules_java rules_license rules_proto rules_python rules_shell rules_swift zlib"

// A bazelWorkspace is a copy of the example, with real Bazel and a stand-in for rules_go.
type bazelWorkspace struct {
	t *testing.T
	// root holds the workspace and all that it needs.
	root, dir string
	command   []string
	env       []string
}

func newBazelWorkspace(t *testing.T) *bazelWorkspace {
	testenv.SkipOnOtherGo(t)
	bazel, err := exec.LookPath("bazel")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bazel on PATH, and Unix")
	}
	w := &bazelWorkspace{t: t, root: t.TempDir(), command: []string{bazel}, env: os.Environ()}
	w.dir = filepath.Join(w.root, "gcgate", "example")
	w.must(os.CopyFS(filepath.Join(w.root, "gcgate"), os.DirFS(filepath.Join("..", "..", "bazel"))))
	leftovers, _ := filepath.Glob(w.path("bazel-*")) // Links from a run of the example.
	for _, name := range leftovers {
		w.must(os.Remove(name))
	}
	w.copy(filepath.Join(binDir, "gcgate"), filepath.Join(w.dir, "bin", "gcgate"))
	w.unwrapCondaBazel()
	w.command = append(w.command, "--nosystem_rc", "--nohome_rc", "--bazelrc="+filepath.Join(w.root, "bazelrc"),
		"--output_base="+filepath.Join(w.root, "out"), "--max_idle_secs=120",
		// The server is too short-lived for the JVM's optimizing compiler to pay.
		"--host_jvm_args=-XX:TieredStopAtLevel=1")
	w.write(filepath.Join(w.root, "bazelrc"), w.offlineFlags()+w.addStandIns())
	// This also stops the server, and removes its read-only folders.
	t.Cleanup(func() { w.bazel(0, "clean", "--expunge") })
	return w
}

// unwrapCondaBazel passes over conda-forge's script, which starts a JVM for each command.
func (w *bazelWorkspace) unwrapCondaBazel() {
	script, err := filepath.EvalSymlinks(w.command[0])
	w.must(err)
	prefix := filepath.Dir(filepath.Dir(script))
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err == nil {
		w.command = []string{script + "-real", "--output_user_root=" + filepath.Join(prefix, "share", "bazel")}
		w.env = append(w.env, "JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"))
	}
}

func (w *bazelWorkspace) offlineFlags() string {
	w.must(os.Mkdir(filepath.Join(w.root, "registry"), 0o777))
	return fmt.Sprintf(`common --registry=file://%[1]s/registry --experimental_repository_disable_download --lockfile_mode=off
common --noenable_workspace --repository_cache= --repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1
common --color=no --curses=no --noshow_progress
build --jobs=2 --keep_going --disk_cache=%[1]s/disk --coverage_report_generator=@gcgate//:unset
test --test_output=errors
`, w.root)
}

// addStandIns returns the flags that put them in place.
func (w *bazelWorkspace) addStandIns() (flags string) {
	modules := filepath.Join(w.root, "modules")
	w.extract("standin.txtar", modules)
	deps := ""
	for name := range strings.FieldsSeq(bazelsOwnModules + " rules_go") {
		text := fmt.Sprintf("module(name = %q)\n", name)
		if name == "rules_go" { // Bazel refuses an override of a module that nothing needs.
			text += deps
		}
		w.write(filepath.Join(modules, name, "MODULE.bazel"), text)
		deps += fmt.Sprintf("bazel_dep(name = %q)\n", name)
		flags += fmt.Sprintf("common --override_module=%s=%s\n", name, filepath.Join(modules, name))
	}
	rulesGo := filepath.Join(modules, "rules_go")
	w.goCommand("build", "-o", filepath.Join(rulesGo, "builder"), filepath.Join("..", "..", "testdata", "bazel", "builder", "main.go"))
	goroot, tools, _ := strings.Cut(strings.TrimSpace(w.goCommand("env", "GOROOT", "GOTOOLDIR")), "\n")
	w.copy(filepath.Join(tools, "compile"), filepath.Join(rulesGo, "sdk", "pkg", "tool", filepath.Base(tools), "compile"))
	w.copy(filepath.Join(goroot, "bin", "go"), filepath.Join(rulesGo, "sdk", "bin", "go"))
	rules := filepath.Join(rulesGo, "go", "def.bzl")
	w.write(rules, strings.NewReplacer("HOST_GOOS", runtime.GOOS, "HOST_GOARCH", runtime.GOARCH).Replace(w.read(rules)))
	// The SDK's version can differ from those that gcgate has tables for.
	for _, name := range tables.Sources {
		w.copy(filepath.Join(goroot, name), filepath.Join(rulesGo, "sdk", name))
	}
	utf8 := filepath.Join("src", "unicode", "utf8", "utf8.go")
	w.copy(filepath.Join(goroot, utf8), filepath.Join(rulesGo, "sdk", utf8))
	return flags
}

func (w *bazelWorkspace) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *bazelWorkspace) goCommand(args ...string) string {
	w.t.Helper()
	out, err := exec.Command("go", args...).Output()
	w.must(err)
	return string(out)
}

// copy makes no link, since Bazel's sandbox hides the temporary folder.
func (w *bazelWorkspace) copy(from, to string) {
	w.t.Helper()
	w.write(to, w.read(from))
	w.must(os.Chmod(to, 0o777))
}

func (w *bazelWorkspace) extract(archive, dir string) {
	w.t.Helper()
	files, err := txtar.ParseFile(filepath.Join("..", "..", "testdata", "bazel", archive))
	w.must(err)
	for _, f := range files.Files {
		w.write(filepath.Join(dir, f.Name), string(f.Data))
	}
}

// path starts a relative name at the workspace.
func (w *bazelWorkspace) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *bazelWorkspace) write(name, text string) {
	w.t.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o777), os.WriteFile(w.path(name), []byte(text), 0o666)))
}

func (w *bazelWorkspace) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func (w *bazelWorkspace) edit(name, old, replacement string) {
	w.t.Helper()
	text := w.read(name)
	w.want(text, old)
	w.write(name, strings.Replace(text, old, replacement, 1))
}

// run requires an exit status, and returns the output.
func (w *bazelWorkspace) run(status int, argv ...string) string {
	w.t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.dir, w.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		w.t.Fatalf("%s: %v, want exit status %d:\n%s", argv, err, status, out)
	}
	return string(out)
}

func (w *bazelWorkspace) bazel(status int, args ...string) string {
	w.t.Helper()
	return w.run(status, append(w.command[:len(w.command):len(w.command)], args...)...)
}

func (w *bazelWorkspace) want(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}
