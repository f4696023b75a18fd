package output

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/code"
)

// TestCopiesHaveTheSizeOfTheirType copies values of many sizes, in each of the ways that the compiler knows.
func TestCopiesHaveTheSizeOfTheirType(t *testing.T) {
	sizes := []int{127, 128, 129, 191, 192, 193, 200, 255, 256, 328, 1000, 1407, 1408, 1409, 2003, 4096, 70001}
	for size := 9; size <= 81; size++ {
		sizes = append(sizes, size)
	}
	source, want := new(strings.Builder), map[string][]int32{}
	source.WriteString("package sample\n")
	for _, size := range sizes {
		fmt.Fprintf(source, "type T%d struct{ a [%[1]d]byte }\nvar G%[1]d T%[1]d\n", size)
		bodies := map[string]string{
			"Pointer": "(to, from *T#) { *to = *from }",
			"Array":   "(to, from *[#]byte) { *to = *from }",
			"Global":  "(to *T#) { *to = G# }",
			"Local":   "(from *T#, i int) byte { v := *from; from.a[0]++; return v.a[i] }",
			"Loop":    "(to, from []T#) { for i := range to { to[i] = from[i] } }",
		}
		if size%8 == 0 {
			bodies["Barrier"] = "(to, from *struct{ p [#/8]*int }) { *to = *from }"
			bodies["Typed"] = "(to, from *[#/8]*int) { *to = *from }"
		}
		for name, body := range bodies {
			name += fmt.Sprint(size)
			fmt.Fprintln(source, "func", name+strings.ReplaceAll(body, "#", fmt.Sprint(size)))
			want[name] = []int32{int32(size)}
		}
	}
	for name, body := range map[string]string{
		"Word":   "(to, from *int) { *to = *from }",
		"Slice":  "(to, from []byte) { copy(to, from) }",
		"AtMost": "(to *[100]byte, from []byte) { copy(to[:], from) }",
		"Zero":   "(to *T2003) { *to = T2003{} }",
		"Swap":   "(to, from *[2]int) { to[0], to[1] = from[1], from[0] }",
	} {
		fmt.Fprintln(source, "func", name+body)
		want[name] = nil
	}
	source.WriteString("func Fields(to, from *struct{ a, b T128 }) {\nto.a = from.a\nto.b = from.b\n}\n")
	want["Fields"] = []int32{128, 128}

	for _, target := range []string{"amd64", "arm64", "amd64 -dynlink", "arm64 -dynlink"} {
		goarch, flags, _ := strings.Cut(target, " ")
		compiled := compiletest.Compile(t, goarch, source.String(), strings.Fields(flags)...)
		raw, err := Parse(bytes.NewReader(compiled.Output), goarch, Listing)
		if err != nil {
			t.Fatal(err)
		}
		// The marks have to outlast being stored.
		evidence, err := Decode(raw.Complete(open(t, compiled.ArchiveFile)).Encode())
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range want {
			i, _ := evidence.Code.Lookup(compiletest.LinkPath + "." + name)
			var got []int32
			for _, mark := range evidence.Code.Func(i).Marks {
				if mark.Kind == code.Copy {
					got = append(got, mark.Bytes)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: %s copies %v bytes, want %v", target, name, got, want)
			}
		}
	}
}
