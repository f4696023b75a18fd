// Package source reads what machine code cannot tell: which function, closure and
// statement a line belongs to, and which comments are directives.
//
// An instruction has a file and a line, and no column. So this package answers by
// line, and where a line has several statements the answer is a list:
//
//	Package  the files of one compile
//	Parsed   the functions and directives of one file
//	Func     a declaration at package level
//	Node     a statement or function literal inside that
//
// Each of those is one value, so comparing pointers tells whether two are the same.
// Positions follow //line comments, as the compiler's do.
//
// A check has to cost in proportion to what it asks about, and most files hold
// nothing of interest. So callers filter files by their bytes before any is parsed
// (see [Package.FilesWith]), and the nodes of a function are built on first use.
// This package goes by syntax. Questions about types are for package decl.
package source
