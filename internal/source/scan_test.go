package source

import "testing"

func TestMentionsGeneric(t *testing.T) {
	for src, want := range map[string]bool{
		"func F[T any](t T) {}":                      true,
		"func F[\n\tT any,\n](t T) {}":               true,
		"var x int; func  Größe [T any]() {}":        true,
		"func (l *List[K, V]) Len() int":             true,
		"func (List[_]) Len() int":                   true,
		"func (t T) Map[U any](u U) {}":              true,
		"func F(s []int) [4]byte {}":                 false,
		"func (t *T) M(s []int, m map[int]int) {}":   false,
		"var f = func(s []int) []int { return nil }": false,
	} {
		if got := MentionsGeneric([]byte(src)); got != want {
			t.Errorf("MentionsGeneric(%q) = %v", src, got)
		}
	}
}
