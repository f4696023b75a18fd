// Builder stands in for rules_go's builder. It has the verbs and flags that
// gcgate relies on, and compiles pure Go.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// stdPackage is the whole standard library here, since it imports nothing.
const stdPackage = "unicode/utf8"

var (
	sdks, srcs, arcs, gcflags []string

	goroot     = flag.String("goroot", "", "")
	out        = flag.String("out", "", "")
	linkPath   = flag.String("p", "", "")
	linkObject = flag.String("lo", "", "")
	export     = flag.String("o", "", "")
	testFilter = flag.String("testfilter", "off", "")
	suffix     = flag.String("installsuffix", "", "")
	firstSDK   = flag.String("first_sdk", "", "if set, act as a release in which a later -sdk does not win")
)

func main() {
	for name, list := range map[string]*[]string{"sdk": &sdks, "src": &srcs, "arc": &arcs, "gcflags": &gcflags} {
		flag.Func(name, "", func(value string) error { *list = append(*list, value); return nil })
	}
	for _, name := range []string{"importpath", "tags", "package_list", "pgoprofile"} {
		flag.String(name, "", "")
	}
	args, err := expand(os.Args[2:])
	if err == nil {
		err = flag.CommandLine.Parse(args)
	}
	if err == nil {
		err = map[string]func() error{"compilepkg": compilePackage, "stdlib": compileStd}[os.Args[1]]()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func expand(args []string) (words []string, err error) {
	for _, arg := range args {
		name, ok := strings.CutPrefix(arg, "-param=")
		if !ok {
			words = append(words, arg)
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			words = append(words, strings.Trim(line, "'\n"))
		}
	}
	return words, nil
}

func compile(sdk string, args ...string) error {
	cmd := exec.Command(filepath.Join(sdk, "pkg", "tool", runtime.GOOS+"_"+runtime.GOARCH, "compile"), args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd.Run()
}

func stdArchive(root string) string { return filepath.Join(root, "pkg", *suffix, stdPackage+".a") }

func compileStd() error {
	if err := os.MkdirAll(filepath.Dir(stdArchive(*out)), 0o777); err != nil {
		return err
	}
	src, err := filepath.Abs(filepath.Join(*goroot, "src", stdPackage, "utf8.go"))
	if err != nil {
		return err
	}
	return compile(*goroot, "-std", "-pack", "-p", stdPackage, "-trimpath", filepath.Dir(src)+"=>$GOROOT/src/"+stdPackage, "-o", stdArchive(*out), src)
}

func compilePackage() error {
	work, err := os.MkdirTemp("", "builder")
	cwd, cwdErr := os.Getwd()
	if err = errors.Join(err, cwdErr); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	archives := map[string]string{stdPackage: stdArchive(*goroot)}
	for _, arc := range arcs {
		parts := strings.Split(arc, "=")
		archives[parts[0]] = parts[2]
	}
	var files []string
	var config []byte
	for _, name := range srcs {
		matches, err := build.Default.MatchFile(filepath.Split(name))
		tree, parseErr := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err = errors.Join(err, parseErr); err != nil {
			return err
		}
		if external := strings.HasSuffix(tree.Name.Name, "_test"); !matches || external != (*testFilter == "only") {
			continue
		}
		files = append(files, name)
		for _, spec := range tree.Imports {
			path := strings.Trim(spec.Path.Value, `"`)
			config = fmt.Appendf(config, "packagefile %s=%s\n", path, archives[path])
		}
	}
	importcfg, empty := filepath.Join(work, "importcfg"), filepath.Join(work, filepath.Base(work)+".go")
	if err := errors.Join(os.WriteFile(importcfg, config, 0o666), os.WriteFile(empty, []byte("package empty\n"), 0o666)); err != nil {
		return err
	}
	if files == nil {
		files = []string{empty}
	}
	sdk := sdks[len(sdks)-1]
	if *firstSDK != "" {
		sdk = sdks[0]
	}
	// Like the real builder, it adds to a -trimpath that it is given.
	args, trimpath := strings.Fields(strings.Join(gcflags, " ")), "-trimpath="+cwd
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-trimpath=") }); i >= 0 {
		trimpath = args[i] + ";" + cwd
	}
	args = append(args, "-p", *linkPath, "-importcfg", importcfg, "-pack", trimpath, "-o", *export, "-linkobj", *linkObject, "--")
	return compile(sdk, append(args, files...)...)
}
