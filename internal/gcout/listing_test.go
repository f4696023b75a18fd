package gcout

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gcgate/gcgate/internal/compiletest"
	"github.com/gcgate/gcgate/internal/gc/sym"
)

var targets = []string{"amd64", "386", "arm64", "arm", "riscv64", "wasm", "s390x", "ppc64le", "loong64", "mips64"}

func sampleOutput(t testing.TB, goarch string) string {
	t.Helper()
	return string(compiletest.Compile(t, goarch, compiletest.Sample).Output)
}

func TestEveryTargetIsUnderstood(t *testing.T) {
	for _, goarch := range targets {
		t.Run(goarch, func(t *testing.T) {
			out := parseText(t, goarch, sampleOutput(t, goarch))
			for _, m := range out.Messages {
				if m.Kind == Unknown {
					t.Errorf("unknown message %q", m.Text)
				}
			}
			var sum *Listing
			for _, l := range out.Listings {
				if l.Unknown != "" {
					t.Errorf("%s: unknown line %q", l.Symbol, l.Unknown)
				}
				if l.Symbol == compiletest.LinkPath+".Sum" {
					sum = l
				}
			}
			if sum == nil {
				t.Fatal("no listing of Sum")
			}
			for what, found := range map[string]func(Op) bool{
				"direct call": func(op Op) bool {
					return op.Kind == Call && op.Callee == compiletest.LinkPath+".far" && op.Pos.Line == 15
				},
				"dynamic call": func(op Op) bool { return op.Kind == Call && op.Callee == "" && op.Pos.Line == 14 },
				"return":       func(op Op) bool { return op.Kind == Return },
				"jump back":    func(op Op) bool { return (op.Kind == Branch || op.Kind == Jump) && op.Target > 0 && op.Target <= op.PC },
				"bounds check inlined from at": func(op Op) bool {
					node := sum.InlineAt(op.PC)
					return sym.RoleOf(op.Callee) == sym.BoundsPanic && op.Pos.Line == 12 && node >= 0 && sum.Tree[node].Func == compiletest.LinkPath+".at"
				},
			} {
				if !slices.ContainsFunc(sum.Ops, found) {
					t.Errorf("no %s in %+v", what, sum.Ops)
				}
			}
		})
	}
}

func TestReadsAndLineEndsDoNotMatter(t *testing.T) {
	text := sampleOutput(t, "amd64")
	want := parseText(t, "amd64", text)
	got, err := Parse(iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text, "\n", "\r\n"))), "amd64")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the result differs (error %v)", err)
	}
	broken := errors.New("broken pipe")
	if _, err := Parse(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), "amd64"); !errors.Is(err, broken) {
		t.Errorf("a failed read gives %v", err)
	}
}

// TestTruncatedListingIsNotTakenForWhole cuts the output after each line.
func TestTruncatedListingIsNotTakenForWhole(t *testing.T) {
	text := sampleOutput(t, "amd64")
	whole, end := parseText(t, "amd64", text), 0
	for line := range strings.Lines(text) {
		end += len(line)
		for i, l := range parseText(t, "amd64", text[:end]).Listings {
			want := whole.Listings[i]
			if l.Unknown == "" && l.Size > 0 && (!slices.Equal(l.Ops, want.Ops) || !slices.Equal(l.Regions, want.Regions)) {
				t.Fatalf("cut after %q, %s seems whole", line, l.Symbol)
			}
		}
	}
}

// FuzzListing checks the indexes that readers of a listing follow without looking.
func FuzzListing(f *testing.F) {
	for target, goarch := range targets {
		for _, listing := range strings.Split(sampleOutput(f, goarch), "funcpctab ")[1:] {
			if strings.HasPrefix(listing, compiletest.LinkPath+".Sum ") || strings.HasPrefix(listing, compiletest.LinkPath+".Keep ") {
				f.Add(uint8(target), "funcpctab "+listing)
			}
		}
	}
	f.Add(uint8(slices.Index(targets, "arm")), "funcpctab F [valfunc=pctoinline]\n0 0 ()\t.")
	f.Fuzz(func(t *testing.T, target uint8, text string) {
		for _, l := range parseText(t, targets[int(target)%len(targets)], text).Listings {
			for i, node := range l.Tree {
				if node.Parent < -1 || node.Parent >= i {
					t.Errorf("node %d has the parent %d", i, node.Parent)
				}
			}
			for _, op := range l.Ops {
				if node := l.InlineAt(op.PC); node < -1 || node >= len(l.Tree) {
					t.Errorf("pc %d is in node %d of %d", op.PC, node, len(l.Tree))
				}
			}
			if l.Size < 0 || l.Frame < 0 {
				t.Errorf("size %d, frame %d", l.Size, l.Frame)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	messages, listings, _ := strings.Cut(sampleOutput(b, "amd64"), "funcpctab ")
	for _, part := range []struct{ name, text string }{{"messages", messages}, {"listings", "funcpctab " + listings}} {
		b.Run(part.name, func(b *testing.B) {
			input := bytes.Repeat([]byte(part.text), 4<<20/len(part.text))
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(bytes.NewReader(input), "amd64"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
