package driver

import "os"

// Archive returns the file in the build cache that holds the compiled package.
func (p *Package) Archive() string { return p.listed.Export }

// ReadSource returns what the compiler read as the absolute path name.
func (s *Session) ReadSource(name string) ([]byte, error) { return os.ReadFile(s.SourceFile(name)) }
