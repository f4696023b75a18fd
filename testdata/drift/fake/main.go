// Fake is a -toolexec wrapper that makes the compiler look like a later one.
// $FAKE_DRIFT holds a drift as JSON.
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A rewrite replaces the matches of a regular expression.
type rewrite struct{ Old, New string }

type drift struct {
	// Output rewrites what the compiler prints, and Archive the file that it writes.
	Output, Archive []rewrite
	// Witness is a file that is made if Output changes anything.
	Witness string
}

func apply(rewrites []rewrite, text []byte) []byte {
	for _, r := range rewrites {
		text = regexp.MustCompile("(?m)"+r.Old).ReplaceAll(text, []byte(r.New))
	}
	return text
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	setting, args := os.Getenv("FAKE_DRIFT"), os.Args[2:]
	var d drift
	must(json.Unmarshal([]byte(setting), &d))
	tool := exec.Command(os.Args[1], args...)
	out, err := tool.CombinedOutput()
	switch {
	case err != nil || !strings.HasPrefix(filepath.Base(os.Args[1]), "compile"):
	case slices.Contains(args, "-V=full"):
		// Each drift has a cache key of its own, and none has the real compiler's.
		out = []byte("compile version go1.99.0 buildID=" + digest(setting) + "\n")
	default:
		if reworded := apply(d.Output, out); !bytes.Equal(reworded, out) {
			out = reworded
			must(os.WriteFile(d.Witness, nil, 0o666))
		}
		name := args[slices.Index(args, "-o")+1]
		archive, err := os.ReadFile(name)
		must(err)
		must(os.WriteFile(name, apply(d.Archive, archive), 0o666))
	}
	os.Stdout.Write(out)
	must(err)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
