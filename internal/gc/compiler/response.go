package compiler

import (
	"go/version"
	"os"
	"strings"
)

// A responseFormat is how a compiler reads the arguments in an "@file".
type responseFormat int

const (
	noResponseFile responseFormat = iota
	// linePerArg is Go 1.26's, with backslash escapes for "\" and newline.
	linePerArg
	// shellQuoted is that of later releases, which follows GCC.
	shellQuoted
)

// responseFormatOf takes the output of "compile -V".
func responseFormatOf(versionLine string) responseFormat {
	for word := range strings.FieldsSeq(versionLine) {
		if version.IsValid(word) && version.Compare(version.Lang(word), "go1.27") < 0 {
			return linePerArg
		}
	}
	return shellQuoted
}

// ShiftResponseFile takes the first n arguments out of a response file that the
// go command wrote. Every release writes one to a line.
func ShiftResponseFile(name string, n int) (args []string, err error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	rest := string(data)
	for range n {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		format := linePerArg
		if strings.HasPrefix(line, `"`) {
			format = shellQuoted
		}
		args = append(args, format.decode(line)...)
	}
	return args, os.WriteFile(name, []byte(rest), 0o666)
}

func (format responseFormat) expand(args []string, depth int) (out []string, err error) {
	const maxNesting = 16
	for _, arg := range args {
		name, ok := strings.CutPrefix(arg, "@")
		if !ok || depth > maxNesting {
			out = append(out, arg)
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		inner, err := format.expand(format.decode(string(data)), depth+1)
		if err != nil {
			return nil, err
		}
		out = append(out, inner...)
	}
	return out, nil
}

func (format responseFormat) decode(text string) (args []string) {
	if format == linePerArg {
		unescape := strings.NewReplacer(`\\`, `\`, `\n`, "\n")
		for line := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n") {
			args = append(args, unescape.Replace(line))
		}
		return args
	}
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		c, rest := text[i], text[i+1:]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'' && (strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n")):
			i += strings.IndexByte(rest, '\n') + 1
		case c == '\\' && rest != "" && (quote == 0 || quote == '"' && strings.IndexByte("\\\"$`", rest[0]) >= 0):
			word, started = append(word, rest[0]), true
			i++
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote != 0 || strings.IndexByte(" \t\r\n", c) < 0:
			word, started = append(word, c), true
		case started:
			args, word, started = append(args, string(word)), nil, false
		}
	}
	if started {
		args = append(args, string(word))
	}
	return args
}

func (format responseFormat) encode(args []string) []byte {
	escape, quote := strings.NewReplacer(`\`, `\\`, "\n", `\n`), ""
	if format == shellQuoted {
		escape, quote = strings.NewReplacer(`\`, `\\`, `"`, `\"`), `"`
	}
	var text []byte
	for _, arg := range args {
		text = append(text, quote+escape.Replace(arg)+quote+"\n"...)
	}
	return text
}
