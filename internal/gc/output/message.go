package output

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/gcgate/gcgate/internal/gc/sym"
)

// A Kind classifies a message.
type Kind uint8

// The kinds. Subject is the function, value or parameter that each is about.
const (
	// Unknown is a line that was not understood.
	Unknown Kind = iota
	// Remark is understood, and bears on no check but forbid_diagnostics.
	Remark
	CanInline
	CannotInline
	BigFunction
	// EscapeHeader and LeakHeader name their function and explain the flow.
	EscapeHeader
	LeakHeader
	Escapes
	Moved
	DoesNotEscape
	Leaks
	ContentLeaks
)

// A Message is one diagnostic.
type Message struct {
	Pos     Pos
	Kind    Kind
	Text    string
	Subject string
	// Detail is set for inlining verdicts and headers.
	Detail *Explanation
}

// An Explanation holds what only some kinds of message have.
type Explanation struct {
	Cost, Budget int
	Reason       string
	// Func is the function that a header is about, without its package.
	Func string
	// Sink is where a parameter leaks to: a variable, a result, or in braces the heap.
	Sink string
	// Derefs counts the dereferences between a parameter and what leaks.
	Derefs int
	Flow   []FlowStep
}

// A FlowStep is one "from" line under a header.
type FlowStep struct {
	Pos  Pos
	Text string
}

// Flows and expressions can run to megabytes in generated code.
const (
	maxFlowSteps = 12
	maxStepText  = 160
)

func (p *parser) message(line []byte) {
	where, text := splitMessage(line)
	verdictsOnly := p.out.need&(Verdicts|Messages) == Verdicts
	if verdictsOnly && !hasPrefix(text, "can") && !hasPrefix(text, "function ") {
		return
	}
	if hasPrefix(text, "  ") && p.flowLine(text) {
		return
	}
	p.explaining = nil
	if hasPrefix(text, "can inline ") {
		// The function's body follows, and can look like anything.
		name := len("can inline ") + nameLen(text[len("can inline "):])
		if end := bytes.Index(text[name:], []byte(" as: ")); end >= 0 {
			text = text[:name+end]
		}
	}
	m := Message{Text: p.intern(text)}
	m.Pos, _ = p.position(where)
	classify(&m)
	if verdictsOnly && m.Kind != CanInline && m.Kind != CannotInline && m.Kind != BigFunction && m.Kind != Unknown {
		return
	}
	if m.Kind == EscapeHeader || m.Kind == LeakHeader && !strings.HasPrefix(m.Detail.Sink, "~r") {
		p.explaining = m.Detail
	}
	p.out.Messages = append(p.out.Messages, m)
}

// splitMessage cuts a line after its first position; later ones are text.
func splitMessage(line []byte) (where, text []byte) {
	for start := 0; ; {
		i := bytes.Index(line[start:], []byte(": "))
		if i < 0 {
			return nil, line
		}
		where, text = line[:start+i], line[start+i+2:]
		if _, _, _, ok := splitPosition(where); ok || string(where) == "<unknown line number>" {
			return where, text
		}
		start += i + 2
	}
}

func (p *parser) flowLine(text []byte) bool {
	if !hasPrefix(text, "    from ") {
		return hasPrefix(text, "  flow: ") || hasPrefix(text, "  warning: truncated explanation")
	}
	if p.explaining == nil {
		return true
	}
	text = text[len("    from "):]
	var step FlowStep
	if i := bytes.LastIndex(text, []byte(") at ")); i >= 0 {
		step.Pos, _ = p.position(text[i+len(") at "):])
		text = text[:i+1]
	}
	step.Text = p.intern(shorten(text))
	// The last step says where the value ends up, so it is always kept.
	if flow := p.explaining.Flow; len(flow) == maxFlowSteps {
		flow[maxFlowSteps-1] = step
	} else {
		p.explaining.Flow = append(p.explaining.Flow, step)
	}
	return true
}

// shorten cuts the middle out of a long step, keeping its role at the end.
func shorten(text []byte) []byte {
	if len(text) <= maxStepText {
		return text
	}
	head, tail := maxStepText-40, len(text)-40
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return bytes.Join([][]byte{text[:head], text[tail:]}, []byte("…"))
}

// nameLen returns the length of the function name that text starts with. Only
// the types in it can hold spaces and colons.
func nameLen[T string | []byte](text T) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ' ', ':':
			if i+1 == len(text) || text[i+1] != '{' {
				return i
			}
		case '{':
			i += bracesLen(text[i:]) - 1
		case '[':
			i += sym.TypeArgsLen(string(text[i:])) - 1
		}
	}
	return len(text)
}

func bracesLen[T string | []byte](text T) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func cutName(text string) (name, rest string) {
	n := nameLen(text)
	return text[:n], text[n:]
}

// classify tries the forms that start with fixed words first: the others start
// with an expression, in which no two words can follow each other.
func classify(m *Message) {
	text := m.Text
	switch {
	case classifyInlining(m):
	case cut(m, Moved, "moved to heap: ", ""):
	case cut(m, ContentLeaks, "leaking param content: ", ""):
	case cut(m, Leaks, "leaking param: ", ""):
		if _, rest, more := strings.Cut(m.Subject, " "); more {
			m.Kind = Unknown
			if strings.HasPrefix(rest, "to result ") {
				m.Kind = Remark
			}
		}
	case classifyLeakHeader(m):
	case cut(m, Escapes, "", " escapes to heap"):
	case cut(m, DoesNotEscape, "", " does not escape"):
	case strings.HasSuffix(text, ":") && strings.Contains(text, " escapes to heap in "):
		i := strings.LastIndex(text, " escapes to heap in ")
		m.Kind, m.Subject = EscapeHeader, text[:i]
		m.Detail = &Explanation{Func: text[i+len(" escapes to heap in ") : len(text)-1]}
	case isRemark(text):
		m.Kind = Remark
	}
}

func cut(m *Message, kind Kind, prefix, suffix string) bool {
	subject, hasPrefix := strings.CutPrefix(m.Text, prefix)
	subject, hasSuffix := strings.CutSuffix(subject, suffix)
	if hasPrefix && hasSuffix {
		m.Kind, m.Subject = kind, subject
	}
	return hasPrefix && hasSuffix
}

func classifyInlining(m *Message) bool {
	if rest, ok := strings.CutPrefix(m.Text, "can inline "); ok {
		name, rest := cutName(rest)
		if cost, ok := numberAfter(rest, " with cost "); ok {
			m.Kind, m.Subject, m.Detail = CanInline, name, &Explanation{Cost: cost}
		}
		return true
	}
	if rest, ok := strings.CutPrefix(m.Text, "cannot inline "); ok {
		name, rest := cutName(rest)
		if reason, ok := strings.CutPrefix(rest, ": "); ok {
			m.Kind, m.Subject, m.Detail = CannotInline, name, &Explanation{Reason: reason}
			m.Detail.Cost, _ = numberAfter(reason, ": cost ")
			m.Detail.Budget, _ = numberAfter(reason, " exceeds budget ")
		} else if strings.HasPrefix(rest, " into ") {
			m.Kind = Remark
		}
		return true
	}
	return cut(m, BigFunction, "function ", " considered 'big'; reducing max cost of inlinees")
}

// classifyLeakHeader reads "parameter P leaks to L for F with derefs=N:".
func classifyLeakHeader(m *Message) bool {
	rest, ok := strings.CutPrefix(m.Text, "parameter ")
	param, rest, leaks := strings.Cut(rest, " leaks to ")
	end := strings.LastIndex(rest, " with derefs=")
	if !ok || !leaks || end < 0 || strings.Contains(param, " ") {
		return false
	}
	// The sink is a name, or an expression in braces.
	split := strings.Index(rest[:end], " for ")
	if strings.HasPrefix(rest, "{") {
		split = strings.LastIndex(rest[:end], "} for ") + 1
	}
	derefs, counted := numberAfter(rest[end:], "=")
	if split > 0 && counted {
		m.Kind, m.Subject = LeakHeader, param
		m.Detail = &Explanation{Sink: rest[:split], Func: rest[split+len(" for ") : end], Derefs: derefs}
	}
	return true
}

func numberAfter(text, marker string) (int, bool) {
	_, rest, _ := strings.Cut(text, marker)
	digits := strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
	return number([]byte(digits))
}

func isRemark(text string) bool {
	switch text {
	case "Found IsInBounds", "Found IsSliceInBounds", "index bounds check elided", "zero-copy string->[]byte conversion",
		"expr is unknown to bloop pass", "unrecognized shape for assign list stmt for blank assignment":
		return true
	}
	for _, prefix := range [...]string{
		"inlining call to ", "devirtualizing ", "partially devirtualizing ", "cannot devirtualize ",
		"PGO devirtualiz", "can't PGO devirtualize ", "should not PGO devirtualize ",
		"imprecise interface call", "skipping shaping of recursive type ",
	} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	for _, suffix := range [...]string{" is unsafe uintptr", " as escaping uintptr", " as escaping ...uintptr", " will be kept alive"} {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	_, rest := cutName(text)
	return strings.HasPrefix(rest, " capturing by ") || strings.HasPrefix(rest, " ignoring self-assignment in ")
}
