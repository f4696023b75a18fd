package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// This file generates the programs that the oracles judge.

// A generatedFunc is one function of the package p.
type generatedFunc struct {
	name, source string
	// clean says that it was made only of statements that cannot allocate.
	clean bool
}

// Statements see e, s, t, n and r. The runner gives s and t 64 elements and keeps n below 16.
var (
	cleanStatements = []string{
		"r += s[n]", "r += s[r&31] * int(t[n])", "r += len(s[n:])", "r += cap(s[1:n+1:n+2])", "r += len(t[n:n+3])",
		"r += e.Table[r&15]", "r += e.Table[n]", "for i := range s {\nr += s[i]\n}", "for i := 0; i < n; i++ {\nr ^= s[i+1]\n}",
		"r += [4]int(s[n:])[1]", "r /= n + 1", "r <<= n & 3", "r += 1 << n", "r += copy(s[n:], s[:4])", "clear(s[40:])",
		"r += e.Counts[n]", "r += e.Names[string(e.Bytes[:n])]", "delete(e.Counts, 1000+n)", "for k := range e.Counts {\nr += k\n}",
		"for _, c := range t {\nr += int(c)\n}", "if t[:n] == e.Text {\nr++\n}", "if t < e.Text {\nr--\n}",
		"e.Any = 1234567", `e.Any = "constant"`, "e.Any = n > 3", "e.Any = byte(n)", "e.Any = struct{}{}", "e.Any = e", "e.Next = e",
		"if v, ok := e.Any.(int); ok {\nr += v\n}", "switch e.Any.(type) {\ncase int:\nr++\ncase string:\nr--\n}",
		"{\nvar buf [64]byte\nr += copy(buf[:], t) + int(buf[n])\n}", "{\nb := make([]int, 16)\nb[n] = r\nr += b[3]\n}",
		"{\nx := n\nlib.Bump(&x)\nr += x\n}", "{\nq := &lib.Point{X: n}\nr += q.Sum()\n}", "{\nq := new(int)\n*q = n\nr += *q\n}",
		"e.Copy = e.Table", "e.Pair = [2]string{t, e.Text}", "if e.Pair == [2]string{t, t} {\nr++\n}",
		"r += lib.At(s, n)", "r += lib.Far(s, n)", "r += lib.Even(n)", "r += pick(s, n)", "r += int(pick(e.Bytes, n))", "r += len(farPick(e.Pair[:], n&1))",
		"r += lib.Last(s)", "e.Ring.Put(n)", "r += lib.Summer(lib.Point{X: n}).Sum()",
		"if n > 1000 {\npanic(&lib.Point{X: n})\n}", "if n > 1000 {\npanic(t + e.Text)\n}", "if n > 1000 {\nlib.Fail(t)\n}",
		"select {\ncase e.Queue <- n:\nr += <-e.Queue\ndefault:\n}", "r = max(r, n, s[2])",
		"switch n {\ncase 0:\nr++\ncase 1:\nr += s[9]\ncase 2:\nr *= 3\ncase 3:\nr -= 7\ncase 4:\nr ^= 5\ncase 5:\nr += lib.Far(s, 1)\ncase 6:\nr |= 8\ncase 7:\nr--\n}",
	}
	// Some of these allocate only for some arguments, and some only behind a dynamic call.
	allocatingStatements = []string{
		"e.Pointer = new(int)", "{\nx := n\ne.Pointer = &x\n}", "e.Any = n + 1000", "e.Any = t", "e.Any = s", "e.Any = lib.Point{X: n, Y: r}",
		"e.Ints = make([]int, n+1)", "r += len(make([]int, 100*n))", "e.Ints = []int{n, r}", "e.Ints = append(s[:2:2], n)", "r += len(append(s, n))",
		"{\nvar grown []int\nfor i := range 4 * n {\ngrown = append(grown, i)\n}\ne.Ints = grown\n}",
		"e.Kept = t + t[n:]", "r += len(t + t[n:])", "e.Kept = string(e.Bytes)", "e.Spare = []byte(t)", "r += int([]rune(t)[n])", "e.Kept = string(rune(n + 1000))",
		"e.Fresh = map[int]int{n: r}", "{\nm := map[int]int{}\nfor i := range 20 {\nm[i] = n\n}\nr += len(m)\n}", "r += cap(make(chan int, n))",
		"e.Func = func() int { return n }", "e.Func = lib.Point{X: n}.Sum", "e.Func = lib.Counter(n)",
		"e.Pointer = lib.Box(n)", "e.Pointer = lib.FarBox(n)", "r += lib.Odd(e.Bytes, n)", "e.Pointer = clone(n)", "e.Any = farClone(t)", "e.Ring.Reset(n + 1)",
		"r += e.Summer.Sum()", "r += e.Hook()", "r += total(lib.Hoarder{}, n)",
		"{\nvar huge [1 << 21]int\nhuge[n] = r\nr += huge[3]\n}", "for range n {\ndefer lib.Far(s, 0)\n}", "defer e.Hook()", "defer lib.FarBox(n)",
		"if n == 7 {\ne.Pointer = new(int)\n} else if n > 1000 {\npanic(t)\n}", "{\nq := lib.FarBox(n)\nif *q > 1000 {\npanic(q)\n}\n}",
	}
	// A shell holds statements at %s.
	cleanShells = []string{
		"if n&1 == 0 {\n%s\n}", "if n < 3 {\nr++\n} else {\n%s\n}", "for range n & 3 {\n%s\n}", "for i := 0; ; i++ {\n%s\nif i >= 1 {\nbreak\n}\n}",
		"switch {\ncase n == 5:\n%s\ncase n > 1000:\npanic(n)\n}", "if n <= 1000 {\n%s\n} else {\npanic(t)\n}", "func() {\n%s\n}()",
	}
	// With these the compiler may keep a call through a func value, or move a variable.
	doubtfulShells = []string{
		"{\nf := func() {\n%s\n}\nf()\nf()\n}", "for range lib.Upto(2) {\n%s\n}", "for range lib.FarUpto(2) {\n%s\n}",
		"lib.Call(func() {\n%s\n})", "lib.FarCall(func() {\n%s\n})", "defer func() {\n%s\n}()",
	}
)

type generator struct {
	*rand.Rand
	funcs []generatedFunc
	// clean and calls describe the function being made.
	clean bool
	calls int
}

func (g *generator) oneOf(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *generator) statement(depth int) string {
	switch roll := g.IntN(100); {
	case roll < 10:
		g.clean = false
		return g.oneOf(allocatingStatements)
	case roll < 20 && len(g.funcs) > 0 && g.calls == 0 && depth == 0:
		// One call at the top level keeps the running time linear.
		callee := g.funcs[g.IntN(len(g.funcs))]
		g.calls, g.clean = 1, g.clean && callee.clean
		return "r += " + callee.name + "(e, s, t, n)"
	case roll < 40 && depth < 2:
		return fmt.Sprintf(g.oneOf(cleanShells), g.block(depth+1))
	case roll < 47 && depth < 2:
		g.clean = false
		return fmt.Sprintf(g.oneOf(doubtfulShells), g.block(depth+1))
	}
	return g.oneOf(cleanStatements)
}

func (g *generator) block(depth int) string {
	statements := make([]string, 1+g.IntN(4-depth))
	for i := range statements {
		statements[i] = g.statement(depth)
	}
	return strings.Join(statements, "\n")
}

// generateProgram returns count functions, and the files of a module that holds them.
func generateProgram(seed uint64, count int) ([]generatedFunc, map[string]string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var code, table strings.Builder
	for i := range count {
		g.clean, g.calls = true, 0
		name, pragma := fmt.Sprintf("F%d", i), g.oneOf([]string{"", "", "//go:noinline\n"})
		source := fmt.Sprintf("%sfunc %s(e *Env, s []int, t string, n int) (r int) {\n%s\nreturn r\n}\n", pragma, name, g.block(0))
		g.funcs = append(g.funcs, generatedFunc{name, source, g.clean})
		code.WriteString("\n" + source)
		fmt.Fprintf(&table, "p.%s,\n", name)
	}
	return g.funcs, map[string]string{
		"p/generated.go": "package p\n\nimport \"example.com/m/lib\"\n\nvar _ lib.Point\n" + code.String(),
		"table.go":       "package main\n\nimport \"example.com/m/p\"\n\nvar table = []func(*p.Env, []int, string, int) int{\n" + table.String() + "}\n",
	}
}
