package policy

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gcgate/gcgate/internal/textfile"
)

// A value is a TOML value that remembers its line, which decoding into a struct forgets.
type value struct {
	kind unstable.Kind
	line int
	text string
	// key is set for the members of a table.
	key   string
	items []*value
}

// member returns the member of a table, which it adds if need be.
func (v *value) member(key string, line int) *value {
	for _, item := range v.items {
		if item.key == key {
			return item
		}
	}
	item := &value{kind: unstable.Table, line: line, key: key}
	v.items = append(v.items, item)
	return item
}

// A tomlReader builds values from the nodes of the TOML parser.
type tomlReader struct {
	// file turns offsets into lines.
	file *token.File
	// err is about the first limit that was exceeded.
	err error
}

const (
	// maxKeys bounds the distinct names in one table, where lookup is linear.
	maxKeys = 100
	// maxItems bounds a list.
	maxItems = 50_000
	// maxDepth bounds the parts of a dotted key, and the nesting of a value.
	maxDepth = 16
	// maxTextSize bounds a key or a value, in bytes.
	maxTextSize = 4096
)

// limit records an error if n is over most, and reports whether reading goes on.
func (r *tomlReader) limit(line, n, most int, what string) bool {
	if r.err == nil && n > most {
		r.err = textfile.Errorf(r.file.Name(), line, "more than the limit of %d %s", most, what)
	}
	return r.err == nil
}

// readTOML returns the root table of a file.
//
// It walks the parser's syntax tree, because the library's decoder drops line
// numbers. The limits above keep a hostile or generated file from taking much time or memory.
func readTOML(name string, data []byte) (*value, error) {
	r := &tomlReader{file: token.NewFileSet().AddFile(name, -1, len(data)+1)}
	r.file.SetLinesForContent(append(slices.Clip(data), 0)) // An error can be at the very end.
	root := &value{kind: unstable.Table, line: 1}
	table := root
	var p unstable.Parser
	for p.Reset(data); p.NextExpression(); {
		switch expr := p.Expression(); expr.Kind {
		case unstable.KeyValue:
			r.fill(r.descend(table, expr), expr.Value(), 0)
		case unstable.Table:
			table = r.descend(root, expr)
		case unstable.ArrayTable:
			array := r.descend(root, expr)
			table = &value{kind: unstable.Table, line: r.line(expr.Child())}
			array.kind = unstable.Array
			array.items = append(array.items, table)
		default:
		}
		if r.err != nil {
			return nil, r.err
		}
	}
	// The decoder also knows the rules that the parser does not, such as no key twice.
	if err := toml.Unmarshal(data, &struct{}{}); err != nil {
		return nil, r.syntaxError(name, data, err)
	}
	return root, nil
}

// syntaxError rewords an error of the TOML library. It names the characters that
// come from pasting a rule out of a web page, which look just like the right ones.
func (r *tomlReader) syntaxError(name string, data []byte, err error) *textfile.Error {
	result := &textfile.Error{File: name, Message: strings.TrimPrefix(err.Error(), "toml: ")}
	var unexpected rune
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		var column int
		result.Line, column = decodeErr.Position()
		unexpected, _ = utf8.DecodeRune(data[min(r.file.Offset(r.file.LineStart(result.Line))+column-1, len(data)):])
	}
	// The parser would name the first byte of such a character.
	switch {
	case unexpected < utf8.RuneSelf || unexpected == utf8.RuneError:
		if strings.Contains(result.Message, "escape") {
			result.Message += `: write "/" in a path, and put a regexp in single quotes`
		}
	case unicode.IsSpace(unexpected):
		result.Message = fmt.Sprintf("unexpected %U, a no-break space or the like: type a plain space in its place", unexpected)
	case unicode.Is(unicode.Quotation_Mark, unexpected):
		result.Message = fmt.Sprintf("unexpected %#U, a curly quote: type a straight one in its place", unexpected)
	default:
		result.Message = fmt.Sprintf("unexpected %#U: outside quotes and comments, TOML is ASCII", unexpected)
	}
	return result
}

func (r *tomlReader) line(n *unstable.Node) int {
	return r.file.Line(r.file.Pos(int(n.Raw.Offset)))
}

// descend follows a dotted key, into the last table of each array on the way.
func (r *tomlReader) descend(v *value, expr *unstable.Node) *value {
	depth := 0
	for key := expr.Key(); key.Next(); {
		if v.kind == unstable.Array && len(v.items) > 0 {
			v = v.items[len(v.items)-1]
		}
		depth++
		name, line := key.Node().Data, r.line(key.Node())
		if !r.limit(line, depth, maxDepth, "parts in a key") || !r.limit(line, len(name), maxTextSize, "bytes in a key") {
			break
		}
		table := v
		v = table.member(string(name), line)
		r.limit(line, len(table.items), maxKeys, "keys in a table")
	}
	return v
}

// fill copies the node n into v. depth counts the lists and tables around it.
func (r *tomlReader) fill(v *value, n *unstable.Node, depth int) {
	if !r.limit(v.line, depth, maxDepth, "levels of nesting") || !r.limit(v.line, len(n.Data), maxTextSize, "bytes in a value") {
		return
	}
	v.kind, v.text = n.Kind, string(n.Data)
	for children := n.Children(); children.Next() && r.err == nil; {
		child := children.Node()
		if n.Kind == unstable.InlineTable {
			r.fill(r.descend(v, child), child.Value(), depth+1)
			continue
		}
		item := &value{line: max(r.line(child), v.line)}
		r.fill(item, child, depth+1)
		v.items = append(v.items, item)
		r.limit(v.line, len(v.items), maxItems, "items in a list")
	}
	if v.kind == unstable.InlineTable {
		v.kind = unstable.Table
	}
}
