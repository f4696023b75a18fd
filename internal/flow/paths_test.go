package flow_test

import (
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/decl/decltest"
	"github.com/gcgate/gcgate/internal/flow"
	"github.com/gcgate/gcgate/internal/source"
)

// marked returns the function F of a package, and the line of src that ends in "//@".
func marked(t *testing.T, src string) (*flow.Func, source.Pos) {
	t.Helper()
	before, _, found := strings.Cut(src, "//@")
	if !found {
		t.Fatalf("no line is marked in:\n%s", src)
	}
	at := source.Pos{File: decltest.File, Line: strings.Count(before, "\n") + 1}
	p := decltest.Load(src)
	f, err := flow.NewWorld(p.World).FuncAt(p, "F", at, false)
	if f == nil {
		t.Fatalf("F is not found: %v\n%s", err, src)
	}
	return f, at
}

func TestErrorPaths(t *testing.T) {
	const header = `package p

import ("errors"; "io"; "iter"; "testing")

var last, reassigned error = nil, errors.New("")
var seq iter.Seq[int]
var test *testing.T

func start() { reassigned = nil }
func mark()
func try() error
func wrap(err error) error { if err == nil { return nil }; return errors.Join(err) }
func annotate(err *error) { if *err != nil { *err = errors.Join(*err, io.EOF) } }
func forget(err *error) { *err = nil }
func F(b bool) (err error) {
`
	// In each body, @ stands for a call that runs either only on the way to an error, or not.
	for body, cold := range map[string]bool{
		"@ return io.EOF":     true,
		"@ return last":       false,
		"@ return reassigned": false,
		"@ return try()":      false,
		"@ panic(1)":          false,
		"var p struct{ err error }; @ p.err = io.EOF; return p.err":           true,
		"var p struct{ err error }; @ p.err = try(); return p.err":            false,
		"@ if b { return nil }; return io.EOF":                                false,
		"@ if b { panic(1) }; return errors.New(``)":                          true,
		"if err = try(); err != nil { @ }; return":                            true,
		"if err = try(); err != nil { @ }; return wrap(err)":                  true,
		"if err = try(); err != nil { @ err = try() }; return":                false,
		"if err = try(); err != nil || b { @ }; return":                       false,
		"if err = try(); err == io.EOF { @ }; return":                         true,
		"if err = try(); err != io.EOF { @ }; return":                         false,
		"if err := try(); err != nil { @ }; return":                           false,
		"switch err = try(); err { case nil: default: @ }; return":            true,
		"for range 3 { @ }; return io.EOF":                                    true,
		"for b { @ }; return io.EOF":                                          false,
		"for { @ if err := try(); err != nil { return err } }":                false,
		"again: b = !b; @ if b { goto again }; return io.EOF":                 false,
		"defer func() { err = nil }(); @ return io.EOF":                       false,
		"defer func() { err = wrap(err) }(); @ return io.EOF":                 true,
		"defer func() { if err == nil { err = try() } }(); @ return io.EOF":   true,
		"defer func() { recover() }(); @ return io.EOF":                       false,
		"defer annotate(&err); @ return io.EOF":                               true,
		"defer forget(&err); @ return io.EOF":                                 false,
		"defer mark(); if err = try(); err != nil { @ }; return":              true,
		"e := io.EOF; clear := func() { e = nil }; @ clear(); return e":       false,
		"if err = try(); errors.Is(err, io.EOF) { @ return err }; return nil": true,
		"for range seq { if b { @ return io.EOF } }; return nil":              true,
		"for range seq { if b { @ err = io.EOF; break } }; return nil":        false,
	} {
		f, at := marked(t, header+strings.Replace(body, "@", "\nmark() //@\n", 1)+"\n}")
		reaches := func(mode flow.Mode) bool {
			c := f.Root(mode, nil)
			if bodies := c.LoopBodies(at); bodies != nil {
				c = bodies[0]
			}
			return c.Reaches(at)
		}
		if got := !reaches(flow.Unfailing); got != cold {
			t.Errorf("%s: cold is %t", body, got)
		}
		if !reaches(flow.Every) {
			t.Errorf("%s: it is never reached", body)
		}
	}
}

func TestFatalEndsAPath(t *testing.T) {
	for call, reached := range map[string]bool{"t.Fatal(n)": false, "t.Skip(n)": false, "t.Error(n)": true} {
		f, at := marked(t, "package p; import `testing`; func F(t testing.TB, n int) {\nif n > 0 {\n"+call+" //@\n}\n}")
		if got := f.Root(flow.Every, nil).Reaches(at); got != reached {
			t.Errorf("%s: reached is %t", call, got)
		}
	}
}

func TestAppendsThatFit(t *testing.T) {
	const header = `package p

func one(b []byte) []byte { return append(b, 1) }
func F(s []byte, n int) {
var a [4]byte
b := a[:0]
`
	for body, fits := range map[string]bool{
		"@(b, 1, 2, 3, 4)":                                                true,
		"@(b, 1, 2, 3, 4, 5)":                                             false,
		"@(b, `abcd`...)":                                                 true,
		"@(b, s...)":                                                      false,
		"if len(s) <= 4 { @(b, s...) }":                                   true,
		"if len(s) <= 5 { @(b, s...) }":                                   false,
		"@(b, s[:min(len(s), 4)]...)":                                     true,
		"@(b, s[:max(len(s), 4)]...)":                                     false,
		"@(b, s[:n&3]...)":                                                true,
		"b = one(one(b)); @(b, 1, 2)":                                     true,
		"b = one(one(b)); @(b, 1, 2, 3)":                                  false,
		"b = a[1:1]; @(b, 1, 2, 3, 4)":                                    false,
		"b = a[:0:2]; @(b, 1, 2, 3)":                                      false,
		"for range 4 { @(b, 1) }":                                         true,
		"for range 5 { @(b, 1) }":                                         false,
		"for i := 0; i <= 4; i++ { @(b, 1) }":                             false,
		"for i := 0; i < 4; i += n { @(b, 1) }":                           false,
		"for range 2 { for range 3 { @(b, 1) } }":                         false,
		"b = s; if len(b) < cap(b) { @(b, 1) }":                           true,
		"b = s; if len(b) <= cap(b) { @(b, 1) }":                          false,
		"b = s[:n]; @(b, s[n+1:]...)":                                     true,
		"b = s[:n]; @(b, s[n-1:]...)":                                     false,
		"b = make([]byte, 0, len(s)); for _, c := range s { @(b, c) }":    true,
		"b = make([]byte, 1, len(s)); for _, c := range s { @(b, c) }":    false,
		"b = make([]byte, 0, len(s)); for _, c := range s { @(b, c, c) }": false,
		"b = make([]byte, 0, 2*n); for range n { @(b, 1, 1) }":            true,
		"b = s[:0]; for _, c := range s { if c > 0 { @(b, c) } }":         true,
		"b = s[1:1]; for _, c := range s { if c > 0 { @(b, c) } }":        false,
	} {
		before, after, _ := strings.Cut(body, "@")
		args, rest := after, ""
		if i := strings.Index(after, " }"); i >= 0 {
			args, rest = after[:i], after[i:]
		}
		f, at := marked(t, header+before+"\nb = append"+args+" //@\n"+rest+"\n}")
		if got := f.Root(flow.Every, nil).LossOf(flow.Append, at).Reason == flow.Kept; got != fits {
			t.Errorf("%s: fits is %t", body, got)
		}
	}
}
