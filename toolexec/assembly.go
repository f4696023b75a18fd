package toolexec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"

	"github.com/gcgate/gcgate/internal/gc/code"
	"github.com/gcgate/gcgate/internal/gc/compiler"
	"github.com/gcgate/gcgate/internal/gc/object"
	"github.com/gcgate/gcgate/internal/host"
)

// The go command assembles a package's .s files after it compiles the Go files,
// which is too late for the verdict. But before the compile it runs the assembler
// with -gensymabis, to list the symbols, and with the same flags. The wrapper saves
// that command line, and assembles the files itself if a check needs their code.

// An assemblerCall is that first call, without its output file.
type assemblerCall struct {
	Dir            string
	Command, Files []string
}

// assemblerNote returns the file that holds the call. It lies beside the list of
// symbols, because the compiler is given that path too.
func assemblerNote(symabis string) string { return symabis + ".gcgate" }

// noteAssembler saves argv if it has the form "asm FLAGS -gensymabis -o SYMABIS FILES".
func noteAssembler(argv []string) error {
	listing, output := slices.Index(argv, "-gensymabis"), slices.Index(argv, "-o")
	if listing < 0 || output != listing+1 || output+2 > len(argv) {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return host.WriteJSON(assemblerNote(argv[output+1]), assemblerCall{dir, argv[:listing], argv[output+2:]})
}

// assemble returns the assembly functions of the package that c has compiled.
func assemble(ctx context.Context, c *compiler.Call) (funcs []*code.Func, err error) {
	var call assemblerCall
	err = host.ReadJSON(assemblerNote(c.Value("symabis")), &call)
	if c.Value("symabis") == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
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
