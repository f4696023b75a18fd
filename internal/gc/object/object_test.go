package object

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/code"
)

// TestDamageIsNoCrash changes bytes of an object, and then asks for everything.
func TestDamageIsNoCrash(t *testing.T) {
	useToolchain(t)
	for _, goarch := range []string{"amd64", "arm64"} {
		whole := compiletest.Compile(t, goarch, `package sample
type T struct{ p, q *int }
func get(s []int, i int) int { return s[i] }
func F(t *T, s []int, f func()) (n int) {
	defer f()
	for i := range s {
		switch get(s, i+1) {
		case 0: n++; case 1: n--; case 2: n *= 3; case 3: n ^= 4; case 4: n += 5; case 5: n -= 6; case 6: n |= 7; case 7: n &= 8
		}
	}
	t.p = &n
	t.q = nil
	go func() { f() }()
	return n
}`).Archive
		start, random := bytes.Index(whole, []byte(magic)), rand.New(rand.NewPCG(1, 2))
		file, read := filepath.Join(t.TempDir(), "damaged.a"), 0
		for range 1500 {
			damaged := bytes.Clone(whole)
			for range 1 + random.IntN(20) {
				damaged[start+random.IntN(len(whole)-start)] = byte(random.Uint32())
			}
			if err := os.WriteFile(file, damaged, 0o666); err != nil {
				t.Fatal(err)
			}
			a, set := openCode(t, file)
			if set != nil {
				for _, step := range steps {
					step.run(set)
				}
				read++
			}
			a.Assembly()
			a.Close()
		}
		if read == 0 {
			t.Errorf("%s: no object was read", goarch)
		}
	}
}

// useToolchain lets a patch release that has no generated table be read with one from its source.
func useToolchain(t *testing.T) {
	t.Helper()
	root := compiletest.GOROOT(t)
	GOROOT = func() fs.FS { return os.DirFS(root) }
}

func openCode(t testing.TB, file string) (*Archive, code.Set) {
	a, err := Open(file)
	if err != nil {
		t.Fatal(err)
	}
	set, _ := a.Code(nil)
	return a, set
}

var steps = []struct {
	name string
	run  func(code.Set)
}{
	{"Open", func(code.Set) {}},
	{"Lookup", func(s code.Set) { s.Lookup("F") }},
	{"Header", func(s code.Set) {
		for i := range s.Len() {
			s.Header(i)
		}
	}},
	{"Users", func(s code.Set) { s.Users(func(symbol string) bool { return strings.HasSuffix(symbol, ".Grow") }) }},
	{"Inliners", func(s code.Set) { s.Inliners(func(string) bool { return false }) }},
	{"Func", func(s code.Set) {
		for i := range s.Len() {
			s.Func(i)
		}
	}},
}

// BenchmarkRead opens net/http and all that it imports, and asks each one thing.
func BenchmarkRead(b *testing.B) {
	files := compiletest.Build(b, "amd64", nil, []string{"net/http"}, nil)
	for _, step := range steps {
		b.Run(step.name, func(b *testing.B) {
			for b.Loop() {
				for _, file := range files {
					a, set := openCode(b, file)
					if set != nil {
						step.run(set)
					}
					a.Close()
				}
			}
		})
	}
}
