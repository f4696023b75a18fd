package explain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gcgate/gcgate/internal/command/annotate"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
)

// An instruction is a row of the table. function and line are the innermost.
type instruction struct {
	pc                   int
	text, function, line string
}

func writeInstructions(ctx context.Context, out *page, dir string, build *driver.Build, s annotate.Subject) error {
	var symbols []string
	for _, code := range s.Func.Codes() {
		symbols = append(symbols, code.Symbol)
	}
	compiled := build.Packages[slices.IndexFunc(build.Packages, func(p *driver.Package) bool { return p.Unit == s.Func.Package.Unit })]
	tables, err := disassemble(ctx, dir, compiled.ArchiveFile(), symbols)
	if err != nil {
		return err
	}
	for _, code := range s.Func.Codes() {
		table := tables[sym.TrimInlineHash(code.Symbol)]
		if len(table) == 0 {
			return fmt.Errorf("go tool objdump shows no instructions of %q", code.Symbol)
		}
		attribute(s, code, table)
		out.instructions(code.Name(), table)
	}
	return nil
}

// disassemble runs go tool objdump, in dir, on the functions of an archive.
// The tool refuses an archive with facts in it, so it gets the object file alone.
func disassemble(ctx context.Context, dir, archiveFile string, symbols []string) (map[string][]instruction, error) {
	file, err := archive.Open(archiveFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	temp, err := os.MkdirTemp("", "gcgate-objdump")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	object := filepath.Join(temp, archive.Object)
	if err := os.WriteFile(object, file.Member(archive.Object), 0o600); err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "tool", "objdump", "-s", symbolPattern(symbols), object)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go tool objdump: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return parseObjdump(string(out)), nil
}

// symbolPattern matches the symbols, or all where a command line has no room for them.
func symbolPattern(symbols []string) string {
	const longest = 8000
	quoted := make([]string, len(symbols))
	for i, symbol := range symbols {
		quoted[i] = regexp.QuoteMeta(sym.TrimInlineHash(symbol))
	}
	if pattern := "^(" + strings.Join(quoted, "|") + ")(#.*)?$"; len(pattern) < longest {
		return pattern
	}
	return "."
}

// parseObjdump reads "TEXT SYMBOL(SB) FILE" headings, each followed by rows of
// position, address, bytes, instruction and relocations, with tabs between.
func parseObjdump(out string) map[string][]instruction {
	tables := map[string][]instruction{}
	symbol, start := "", -1
	for line := range strings.Lines(out) {
		if heading, ok := strings.CutPrefix(line, "TEXT "); ok {
			symbol, _, _ = strings.Cut(heading, "(SB)")
			symbol = sym.TrimInlineHash(symbol)
			if start = -1; tables[symbol] != nil {
				symbol = "" // An ABI wrapper follows its function, under the same name.
			}
			continue
		}
		fields := strings.FieldsFunc(strings.TrimSpace(line), func(c rune) bool { return c == '\t' })
		if len(fields) < 4 {
			continue
		}
		address, err := strconv.ParseInt(fields[1], 0, 0)
		if err != nil {
			continue
		}
		if start < 0 {
			start = int(address)
		}
		tables[symbol] = append(tables[symbol], instruction{
			pc: int(address) - start, text: readable(strings.TrimSpace(fields[3]), fields[4:], start), line: fields[0],
		})
	}
	return tables
}

// readable makes a branch's target a pc, and names the symbols that the linker
// has yet to fill in. A relocation reads "[1:5]R_CALL:runtime.growslice<1>".
func readable(text string, relocations []string, start int) string {
	mnemonic, operand, _ := strings.Cut(text, " ")
	for relocation := range strings.SplitSeq(strings.Join(relocations, " "), "]R_") {
		kind, target, _ := strings.Cut(relocation, ":")
		if i := strings.LastIndex(target, " ["); i >= 0 && strings.Trim(target[i:], " [:0123456789") == "" {
			target = target[:i]
		}
		switch target = strings.TrimSuffix(target, "<1>"); {
		case target == "" || strings.HasPrefix(kind, "[") || strings.HasPrefix(kind, "USE") || kind == "KEEP":
		case strings.HasPrefix(kind, "CALL"):
			return mnemonic + " " + sym.ShortName(target, "")
		default:
			// A negative addend only makes up for the bytes that follow the address.
			target, _, _ = strings.Cut(target, "+-")
			return text + " <" + sym.StripTypeArgs(target) + ">"
		}
	}
	if target, err := strconv.ParseInt(operand, 0, 0); err == nil && strings.HasPrefix(mnemonic, "J") && int(target) >= start {
		return fmt.Sprintf("%s 0x%04x", mnemonic, int(target)-start)
	}
	return text
}

// attribute names the function that each instruction of code was written in.
func attribute(s annotate.Subject, code *program.Code, table []instruction) {
	names := make([]string, code.Size)
	for _, call := range code.Inlines() {
		name := s.Short(call.Callee)
		for _, pcs := range call.Ranges {
			for pc := pcs[0]; pc < min(pcs[1], code.Size); pc++ {
				names[pc] = name
			}
		}
	}
	for i := range table {
		row := &table[i]
		if row.function = code.Name(); row.pc < code.Size && names[row.pc] != "" {
			row.function = names[row.pc]
		}
	}
}
