package program

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/gc/output"
	"github.com/gcgate/gcgate/internal/source"
	"github.com/gcgate/gcgate/policy"
)

// These tests run no compiler. They make up the machine code of a package p, whose
// only file is a.go.

// assemble makes a function that starts on a line. Each instruction is "ret",
// "call SYMBOL", "jump N" or "branch N", where N counts instructions from 0. It can
// end in "@LINE". Instruction N has the address 10*N+5, and a jump to it lands at 10*N.
func assemble(t *testing.T, symbol string, line int32, instructions ...string) *code.Func {
	t.Helper()
	number := func(text string) int32 {
		n, err := strconv.Atoi(text)
		if err != nil {
			t.Fatal(err)
		}
		return int32(n)
	}
	fn := &code.Func{Header: code.Header{Symbol: symbol, File: "a.go", Line: line, Size: 10 * len(instructions)}}
	for i, text := range instructions {
		text, at, hasLine := strings.Cut(text, " @")
		if hasLine {
			line = number(at)
		}
		op := code.Op{PC: int32(10*i + 5)}
		switch mnemonic, operand, _ := strings.Cut(text, " "); mnemonic {
		case "ret":
			op.Kind = code.Return
		case "call":
			op.Kind, op.Callee = code.Call, operand
		case "jump":
			op.Kind, op.Target = code.Jump, 10*number(operand)
		case "branch":
			op.Kind, op.Target = code.Branch, 10*number(operand)
		default:
			t.Fatalf("unknown instruction %q", text)
		}
		fn.Ops = append(fn.Ops, op)
		fn.Spans = append(fn.Spans, code.Span{File: "a.go", Line: line, PC: int32(10 * i), Inline: -1})
	}
	return fn
}

// newUnit returns the package p. The declarations in src start on line 1.
func newUnit(src string, funcs ...*code.Func) *Unit {
	u := &Unit{
		Package: policy.Package{Path: "p", LinkPath: "p", Dir: "/p", Main: true}, ID: "p",
		Target:   &object.Header{GOOS: "linux", GOARCH: "amd64"},
		Evidence: &output.Evidence{Has: output.Listing, Code: madeUpSet(funcs)},
	}
	u.Source.Files = []*source.File{source.NewFile("/p/a.go", func() ([]byte, error) { return []byte("package p;" + src), nil })}
	return u
}

// open returns the package of a unit, and fails the test if reading it goes wrong.
func open(t *testing.T, u *Unit) *Package {
	p := newProgram(&Build{Units: []*Unit{u}})
	t.Cleanup(func() {
		for _, err := range p.errs {
			t.Error(err)
		}
	})
	return p.Package(u)
}

// madeUpSet is a code.Set.
type madeUpSet []*code.Func

func (m madeUpSet) Len() int                         { return len(m) }
func (m madeUpSet) Header(i int) code.Header         { return m[i].Header }
func (m madeUpSet) Symbol(i int) string              { return m[i].Symbol }
func (m madeUpSet) Line(i int) int32                 { return m[i].Line }
func (m madeUpSet) Func(i int) *code.Func            { return m[i] }
func (m madeUpSet) Users(func(string) bool) []int    { panic("unused") }
func (m madeUpSet) Inliners(func(string) bool) []int { panic("unused") }

func (m madeUpSet) Lookup(symbol string) (int, bool) {
	i := slices.IndexFunc(m, func(fn *code.Func) bool { return fn.Symbol == symbol })
	return i, i >= 0
}
