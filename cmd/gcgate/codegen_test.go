package main

import (
	"flag"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/finding"
	"github.com/gcgate/gcgate/internal/testenv"
)

var allCodegen = flag.Bool("codegen", false, "put all of GOROOT/test/codegen as directives, at every level of amd64 and arm64")

// TestCodegen turns the expectations of Go's own tests of instructions into
// directives. Each must hold, and its opposite must not.
func TestCodegen(t *testing.T) {
	t.Parallel()
	pattern, targets := "[a-c]*.go", []string{"amd64/v1", "arm64/v8.0"}
	if *allCodegen {
		pattern, targets = "*.go", append(targets, "amd64/v2", "amd64/v3", "amd64/v4", "arm64/v8.1")
	}
	files, _ := filepath.Glob(filepath.Join(testenv.Go(t).Root, "test", "codegen", pattern))
	if len(files) == 0 {
		t.Skip("this toolchain came without GOROOT/test: set GCGATE_TEST_GO to a GOROOT that has it")
	}
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			goarch, level, _ := strings.Cut(target, "/")
			module := map[string]string{"go.mod": "module example.com/m\n\ngo 1.26\n"}
			put, left := 0, 0
			for i, file := range files {
				c := readCodegen(t, file, goarch, level)
				if put, left = put+len(c.expectations), left+c.left; c.expectations != nil {
					// A file's name could match a regexp, since symbols hold the path.
					for _, side := range []string{"same", "opposite"} {
						dir := path.Join(side, strconv.Itoa(i))
						module[dir+"/p.go"] = c.source("example.com/m/"+dir, side == "opposite")
					}
				}
			}
			m := newScratchModule(t, "", module)
			m.env = append(m.env, "GOOS=linux", "GOARCH="+goarch, "GO"+strings.ToUpper(goarch)+"="+level)
			same, opposite := m.check("./same/..."), m.check("./opposite/...")
			idle := 0
			for _, f := range same.Findings {
				// Go's tests forbid some instructions that the target does not have.
				if f.Status == finding.Unproven && f.Check == "forbid_instructions" && strings.Contains(f.Message, "can match no instruction") {
					idle++
				} else {
					t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
				}
			}
			t.Logf("%d expectations: %d hold, %d can match nothing; %d more cannot be put as directives", put, same.Summary.Held, idle, left)
			if same.Summary.Held+idle != put || opposite.Summary.Held > 0 || opposite.Summary.Unproven != idle {
				t.Errorf("of %d expectations, got %+v, and for their opposites %+v", put, same.Summary, opposite.Summary)
			}
		})
	}
}

type codegenFile struct {
	lines        []string
	expectations []expectation
	// left counts those on a part of a statement, or in a file with flags of its own.
	left int
}

type expectation struct {
	line    int
	regexp  string
	present bool
}

const codegenCheck = "(-|\\d*)(`[^`]*`|\"(?:[^\"\\\\]|\\\\.)*\")"

var (
	codegenChecks   = regexp.MustCompile(codegenCheck)
	codegenPlatform = regexp.MustCompile(`([\w/.]+)\s*:\s*((?:` + codegenCheck + `\s*)+)`)
)

// readCodegen reads the comments that test/codegen/README describes.
func readCodegen(t *testing.T, file, goarch, level string) (c codegenFile) {
	src, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	context := build.Default
	context.GOOS, context.GOARCH = "linux", goarch
	if ok, _ := context.MatchFile(filepath.Split(file)); !ok {
		return c
	}
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, file, src, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	c.lines = strings.Split(string(src), "\n")
	// ends holds the last line of the function or statement that begins each line.
	ends := map[int]int{}
	ast.Inspect(tree, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
		case ast.Stmt, *ast.FuncDecl:
			if at := fset.Position(n.Pos()); strings.TrimSpace(c.lines[at.Line-1][:at.Column-1]) == "" {
				ends[at.Line] = max(ends[at.Line], fset.Position(n.End()).Line)
			}
		}
		return true
	})
	comments := ""
	for i, line := range c.lines {
		code, comment, _ := strings.Cut(line, "//")
		if comments += " " + comment; strings.TrimSpace(code) == "" {
			continue
		}
		for _, platform := range codegenPlatform.FindAllStringSubmatch(comments, -1) {
			if name := strings.TrimSuffix(strings.TrimPrefix(platform[1], "linux/"), "/"); name != goarch && name != goarch+"/"+level {
				continue
			}
			for _, m := range codegenChecks.FindAllStringSubmatch(platform[2], -1) {
				e := expectation{line: i + 1, present: m[1] != "-"}
				if e.regexp, err = strconv.Unquote(m[2]); err != nil {
					t.Fatal(err)
				}
				// A directive covers a whole statement, and Go's test one line.
				if end := ends[e.line]; end == 0 || end > e.line && !e.present || strings.TrimSpace(c.lines[0]) != "// asmcheck" {
					c.left++
				} else {
					c.expectations = append(c.expectations, e)
				}
			}
		}
		comments = ""
	}
	return c
}

func (c codegenFile) source(importPath string, opposite bool) string {
	spelling := strings.NewReplacer(" ", `\x20`, ",", `\x2c`, "\t", `\t`, "command-line-arguments", importPath)
	directives := map[int]string{}
	for _, e := range c.expectations {
		name := "forbid"
		if e.present != opposite {
			name = "require"
		}
		directives[e.line] += "//gcgate:" + name + "_instructions=" + spelling.Replace(e.regexp) + "\n"
	}
	var out strings.Builder
	for i, line := range c.lines {
		out.WriteString(directives[i+1] + line + "\n")
	}
	return out.String()
}
