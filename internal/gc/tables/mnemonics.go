package tables

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

//go:embed mnemonics.json
var mnemonicsJSON []byte

var mnemonics = decodeOnce[map[string][]string](mnemonicsJSON)

// Mnemonics returns the names of a target's instructions in any release with a
// generated table, or nil for a target that none of them has.
func Mnemonics(goarch string) []string { return mnemonics()[assembler(goarch)] }

// assembler returns the folder of cmd/internal/obj that serves a target.
func assembler(goarch string) string {
	switch goarch {
	case "386", "amd64":
		return "x86"
	case "mipsle", "mips64", "mips64le":
		return "mips"
	case "ppc64le":
		return "ppc64"
	case "riscv64":
		return "riscv"
	}
	return goarch
}

// ReadMnemonics takes the names of each assembler's instructions from the source of a toolchain.
func ReadMnemonics(goroot string) (map[string][]string, error) {
	list := regexp.MustCompile(`(?ms)^var \w*Anames = \[\]string\{$.*?^\}`)
	// The lists begin and end with names of no instruction.
	name, bound := regexp.MustCompile(`"(\w+)"`), regexp.MustCompile(`^(XXX|LAST|SVESTART|FUNCDATA|PCDATA)$`)
	read := func(dir string) (names []string, err error) {
		files, err := filepath.Glob(filepath.Join(dir, "*.go"))
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			for _, text := range list.FindAllString(string(source), -1) {
				for _, match := range name.FindAllStringSubmatch(text, -1) {
					if !bound.MatchString(match[1]) {
						names = append(names, match[1])
					}
				}
			}
		}
		if err == nil && names == nil {
			err = fmt.Errorf("%s: no list of mnemonics", dir)
		}
		return names, err
	}
	obj := filepath.Join(goroot, "src", "cmd", "internal", "obj")
	common, err := read(obj)
	if err != nil {
		return nil, err
	}
	tables, err := filepath.Glob(filepath.Join(obj, "*", "anames.go"))
	byAssembler := map[string][]string{}
	for _, table := range tables {
		own, err := read(filepath.Dir(table))
		if err != nil {
			return nil, err
		}
		byAssembler[filepath.Base(filepath.Dir(table))] = append(own, common...)
	}
	return byAssembler, err
}
