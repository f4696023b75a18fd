// Generate writes releases.json and mnemonics.json from the toolchains that its arguments name.
package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/gc/tables"
)

func main() {
	var releases []*tables.Table
	mnemonics := map[string][]string{}
	for _, version := range os.Args[1:] {
		cmd := exec.Command("go", "env", "GOROOT")
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOTOOLCHAIN="+version), os.Stderr
		goroot := strings.TrimSpace(string(must(cmd.Output())))
		releases = append(releases, must(tables.Read(os.DirFS(goroot))))
		for assembler, names := range must(tables.ReadMnemonics(goroot)) {
			names = append(names, mnemonics[assembler]...)
			slices.Sort(names)
			mnemonics[assembler] = slices.Compact(names)
		}
	}
	write("releases.json", releases)
	write("mnemonics.json", mnemonics)
}

func write(name string, value any) {
	text := must(json.MarshalIndent(value, "", "\t"))
	if err := os.WriteFile(name, append(text, '\n'), 0o666); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
