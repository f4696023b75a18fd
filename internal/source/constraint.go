package source

import (
	"bytes"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// This file reads build constraints.

// Constraint returns the //go:build expression of f's file, or nil.
func (f *Func) Constraint() constraint.Expr {
	if f.file == nil {
		return nil
	}
	return firstConstraint(f.file.src[:f.file.lines.Offset(f.file.parsed.syntax.Package)], constraint.IsGoBuild)
}

// firstConstraint returns the first build constraint above the package clause whose
// line wanted accepts, or nil. A line that does not parse is none: it is for the go
// command to reject that.
func firstConstraint(src []byte, wanted func(line string) bool) constraint.Expr {
	for line := range bytes.Lines(bytes.TrimPrefix(src, []byte("\uFEFF"))) {
		if bytes.HasPrefix(line, []byte("package ")) {
			break
		}
		if text := strings.TrimSpace(string(line)); wanted(text) {
			if expr, err := constraint.Parse(text); err == nil {
				return expr
			}
		}
	}
	return nil
}

// constraintOf returns the build constraint of a file, in the new form or the old, or nil.
func constraintOf(src []byte) constraint.Expr {
	return firstConstraint(src, func(line string) bool { return constraint.IsGoBuild(line) || constraint.IsPlusBuild(line) })
}

// IsConstrained reports whether a file has a build constraint.
func IsConstrained(src []byte) bool { return constraintOf(src) != nil }

// PackageName returns the name in a file's package clause, without the "_test" of an external test.
func PackageName(src []byte) string {
	// After an error the name is empty, and it is for the compiler to say why.
	syntax, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly)
	return strings.TrimSuffix(syntax.Name.Name, "_test")
}

// neverSet are the tags that, by convention, keep a generator or a list of tools out of every build.
var neverSet = []string{"ignore", "tools", "generate"}

// isIgnored reports whether no build has the file but one with a tag from neverSet.
func isIgnored(src []byte) bool {
	expr := constraintOf(src)
	return expr != nil && !canBe(expr, true)
}

// canBe reports whether expr can have a value while no tag from neverSet is set. It
// chooses each mention of another tag freely, so it may say yes too often.
func canBe(expr constraint.Expr, value bool) bool {
	switch e := expr.(type) {
	case *constraint.NotExpr:
		return canBe(e.X, !value)
	case *constraint.AndExpr:
		if value {
			return canBe(e.X, true) && canBe(e.Y, true)
		}
		return canBe(e.X, false) || canBe(e.Y, false)
	case *constraint.OrExpr:
		if value {
			return canBe(e.X, true) || canBe(e.Y, true)
		}
		return canBe(e.X, false) && canBe(e.Y, false)
	}
	return !value || !slices.Contains(neverSet, expr.String())
}
