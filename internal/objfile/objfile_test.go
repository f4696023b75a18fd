package objfile

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/archive"
	"github.com/gcgate/gcgate/internal/gc/sym"
	"github.com/gcgate/gcgate/internal/gcout"
)

func sample(t testing.TB, goarch string) (object, output []byte) {
	t.Helper()
	r := compiletest.Compile(t, goarch, compiletest.Sample)
	members, err := archive.Parse(r.Archive)
	if err != nil {
		t.Fatal(err)
	}
	return members[archive.Object], r.Output
}

func TestReadHeader(t *testing.T) {
	for line, want := range map[string]Header{
		"go object linux amd64 go1.26.8 GOAMD64=v3 X:a,b\nrest": {"linux", "amd64", "go1.26.8", []string{"GOAMD64=v3", "X:a,b"}},
		"go object js wasm devel go1.28-abcdef X:none":          {"js", "wasm", "go1.28-abcdef", []string{"X:none"}},
		"go object linux\namd64 go1.26.8":                       {},
		"\x7fELF":                                               {},
	} {
		if got, err := ReadHeader([]byte(line)); !reflect.DeepEqual(got, want) || (err != nil) != (want.GOOS == "") {
			t.Errorf("%q gives %+v, %v", line, got, err)
		}
	}
}

// TestObjectAgreesWithListing compares the compiler's two accounts of the same code.
func TestObjectAgreesWithListing(t *testing.T) {
	for _, goarch := range []string{"amd64", "386", "arm64", "arm", "riscv64", "s390x", "ppc64le", "wasm"} {
		t.Run(goarch, func(t *testing.T) {
			object, output := sample(t, goarch)
			file, err := Parse(object)
			if err != nil {
				t.Fatal(err)
			}
			out, err := gcout.Parse(bytes.NewReader(output), goarch)
			if err != nil {
				t.Fatal(err)
			}
			funcs, inlinedChecks := file.Funcs(), 0
			for _, l := range out.Listings {
				i := slices.IndexFunc(funcs, func(fn Func) bool { return fn.Name == l.Symbol && fn.Size == l.Size })
				if i < 0 {
					t.Fatalf("the object has no %s of size %d", l.Symbol, l.Size)
				}
				lines, calls := funcs[i].Lines(), 0
				for _, op := range l.Ops {
					if op.Kind != gcout.Call && op.Kind != gcout.TailCall {
						continue
					}
					calls++
					want := int(op.Pos.Line)
					if node := l.InlineAt(op.PC); node >= 0 {
						if !strings.HasSuffix(l.Tree[node].Func, ".at") || sym.RoleOf(op.Callee) != sym.BoundsPanic {
							continue
						}
						want = 5
						inlinedChecks++
					}
					if name, line, ok := lines.At(int(op.PC)); !ok || line != want || name == "" {
						t.Errorf("%s+%d is at %s:%d, want line %d", l.Symbol, op.PC, name, line, want)
					}
				}
				if n := funcs[i].Calls(); n > calls || goarch == "amd64" && n != calls {
					t.Errorf("%s has %d calls, and its listing %d", l.Symbol, n, calls)
				}
			}
			if file.Err() != nil || inlinedChecks != 1 {
				t.Errorf("error %v, %d inlined bounds checks", file.Err(), inlinedChecks)
			}
		})
	}
}

func screenFor(calls, defines string) Screen {
	return Screen{
		Prefixes: [][]byte{[]byte(compiletest.LinkPath + ".")},
		Calls:    func(symbol string) bool { return sym.StripTypeArgs(symbol) == compiletest.LinkPath+"."+calls },
		Defines:  func(symbol string) bool { return sym.StripTypeArgs(symbol) == compiletest.LinkPath+"."+defines },
	}
}

func TestScreen(t *testing.T) {
	object, _ := sample(t, "amd64")
	if screenFor("absent", "absent").Picks(object) {
		t.Error("it picks an object that has nothing of interest")
	}
	if !screenFor("absent", "first").Picks(object) {
		t.Error("it misses an instance of a generic function")
	}
	if !screenFor("absent", "absent").Picks(bytes.Replace(object, []byte(magic), []byte("\x00go199ld"), 1)) {
		t.Error("it passes over an object in an unknown format")
	}
}

// readAll uses all that the package offers, on an object that may be damaged.
func readAll(t *testing.T, object []byte) {
	_, _ = ReadHeader(object)
	picked := screenFor("far", "absent").Picks(object)
	file, err := Parse(object)
	if err != nil {
		if !picked {
			t.Error("the screen passes over an object that cannot be read")
		}
		return
	}
	for _, fn := range file.Funcs() {
		if n := fn.Calls(); n*relocSize > len(object) {
			t.Errorf("%s has %d calls in %d bytes", fn.Name, n, len(object))
		}
		lines := fn.Lines()
		for _, pc := range []int{0, fn.Size / 2, fn.Size} {
			if _, line, ok := lines.At(pc); ok && line < 0 {
				t.Errorf("%s+%d is on line %d", fn.Name, pc, line)
			}
		}
	}
}

func TestDamageIsSurvived(t *testing.T) {
	object, _ := sample(t, "amd64")
	rng := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		damaged := bytes.Clone(object)
		for range 1 + rng.IntN(20) {
			damaged[rng.IntN(len(damaged))] = byte(rng.Uint32())
		}
		readAll(t, damaged)
		readAll(t, object[:rng.IntN(len(object))])
	}
}

func FuzzParse(f *testing.F) {
	members, err := archive.Parse(compiletest.Compile(f, "amd64", "package p\nfunc F(s []int) int { return s[1] }").Archive)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(members[archive.Object])
	f.Fuzz(readAll)
}
