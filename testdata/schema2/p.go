package p

var (
	Last []byte
	Size *int
	Hook func()
)

func Parse(b []byte) {
	both(b)
}

func Each(list [][]byte) {
	for _, b := range list {
		keep(b)
	}
}

func Sum(s []int, i int) int {
	return s[i]
}

//go:noinline
func both(b []byte) {
	keep(b)
	keep(b)
	Hook()
}

//go:noinline
func keep(b []byte) {
	Last = make([]byte, len(b))
	// more
}
