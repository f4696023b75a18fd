package toolexec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/object"
)

// A package's assembly is assembled after its Go code is compiled, and so too late
// for the verdict. But the go command first has the assembler list the symbols,
// with the same arguments. Those are kept, to assemble the files early if need be.

// An assemblerCall is that first call, without its output file.
type assemblerCall struct {
	Dir            string
	Command, Files []string
}

func assemblerNote(symabis string) string { return symabis + ".gcgate" }

func noteAssembler(argv []string) error {
	listing, output := slices.Index(argv, "-gensymabis"), slices.Index(argv, "-o")
	if listing < 0 || output != listing+1 || output+2 > len(argv) {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	data, err := json.Marshal(assemblerCall{dir, argv[:listing], argv[output+2:]})
	if err != nil {
		return err
	}
	return os.WriteFile(assemblerNote(argv[output+1]), data, 0o666)
}

// assemble returns the assembly functions of the package that c has compiled.
func assemble(ctx context.Context, c *compiler.Call) (funcs []*code.Func, err error) {
	var call assemblerCall
	data, err := os.ReadFile(assemblerNote(c.Value("symabis")))
	if c.Value("symabis") == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err := errors.Join(err, json.Unmarshal(data, &call)); err != nil {
		return nil, err
	}
	spare := c.Archive() + ".gcgate-asm"
	defer os.Remove(spare)
	for _, file := range call.Files {
		cmd := exec.CommandContext(ctx, call.Command[0], append(slices.Clone(call.Command[1:]), "-o", spare, file)...)
		cmd.Dir = call.Dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("assembling %s: %w\n%s", file, err, out)
		}
		assembled, err := os.ReadFile(spare)
		if err != nil {
			return nil, err
		}
		funcs = append(funcs, object.ReadAssembly(assembled)...)
	}
	return funcs, nil
}
