package driver

import (
	"slices"
	"testing"
)

func TestOtherWrapper(t *testing.T) {
	for value, want := range map[string][]string{
		"":                                  nil,
		"other -x":                          {"other", "-x"},
		"gcgate -facts out -policy=p other": {"other"},
		"other /bin/gcgate":                 {"other"},
		"go tool gcgate -facts out":         nil,
		"go run example.com/gcgate@v1.0.0":  nil,
		`'C:/my tools/gcgate.exe' "a b" -c`: {"a b", "-c"},
	} {
		got := readGoFlags("", []string{"-toolexec=" + value}).otherWrapper("/self", "/")
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestQuotedWordsSurvive(t *testing.T) {
	words := []string{`C:\Program Files\gcgate.exe`, "/home/o'brien/gcgate", `say "x"`, "-capture"}
	if got := splitQuoted(joinQuoted(words)); !slices.Equal(got, words) {
		t.Errorf("got %q", got)
	}
}
