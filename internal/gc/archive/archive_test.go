package archive

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/testenv"
)

func write(t testing.TB, data []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "p.a")
	if err := os.WriteFile(name, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// extended appends random members, of odd and even sizes, to an archive.
func extended(t testing.TB, start []byte, count int) (name string, added map[string][]byte) {
	t.Helper()
	name, added = write(t, start), map[string][]byte{}
	random := rand.NewChaCha8([32]byte{1})
	for i := range count {
		member, data := fmt.Sprint("member", i), make([]byte, i*7%23)
		_, _ = random.Read(data)
		if err := Append(name, member, data); err != nil {
			t.Fatal(err)
		}
		added[member] = data
	}
	return name, added
}

func TestAppendedMembersAreReadBack(t *testing.T) {
	name, added := extended(t, compiletest.Compile(t, "amd64", compiletest.Sample).Archive, 30)
	f, err := Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if !bytes.HasPrefix(f.Member(Object), []byte("go object ")) || f.Member(Evidence) != nil {
		t.Error("the object is lost, or a missing member is found")
	}
	for member, want := range added {
		if got := f.Member(member); got == nil || !bytes.Equal(got, want) {
			t.Errorf("%s is %x, want %x", member, got, want)
		}
	}
}

func TestCompilerStillImportsAnExtendedArchive(t *testing.T) {
	name, _ := extended(t, compiletest.Compile(t, "amd64", compiletest.Sample).Archive, 3)
	config := write(t, []byte("packagefile "+compiletest.LinkPath+"="+name))
	source := write(t, []byte("package user\nimport \""+compiletest.LinkPath+"\"\nvar _ = sample.Sum\n"))
	cmd := testenv.Command(t, "tool", "compile", "-p", "user", "-importcfg", config, "-o", source+".o", source)
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestTruncationNeverShortensAMember(t *testing.T) {
	name, added := extended(t, []byte(magic), 8)
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for end := range data {
		members, _ := Parse(data[:end])
		for member, got := range members {
			if !bytes.Equal(got, added[member]) {
				t.Fatalf("cut at %d, %s is %x", end, member, got)
			}
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for _, text := range []string{"", "not an archive", magic + "short"} {
		name := write(t, []byte(text))
		if _, err := Open(name); !errors.Is(err, errDamaged) || !strings.Contains(err.Error(), name) {
			t.Errorf("%q gives %v", text, err)
		}
	}
	missing := filepath.Join(t.TempDir(), "missing.a")
	if err := Append(missing, Evidence, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("appending to a missing archive gives %v", err)
	}
}

// FuzzParse checks that a further member changes none before it.
func FuzzParse(f *testing.F) {
	name, _ := extended(f, []byte(magic), 3)
	seed, err := os.ReadFile(name)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add(fmt.Appendf(nil, "%s%-48s%-10d`\n", magic, "negative", -1))
	f.Fuzz(func(t *testing.T, data []byte) {
		want, err := Parse(data)
		if _, taken := want[Evidence]; err != nil || taken {
			return
		}
		want[Evidence] = []byte("ab")
		got, err := Parse(fmt.Appendf(bytes.Clone(data), "%s%-48s%-10d`\nab", make([]byte, len(data)&1), Evidence, 2))
		if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("got %q (error %v), want %q", got, err, want)
		}
	})
}
