package main

// This file has the grammar of the programs of TestGarbageOracle.
//
// A form is Go source with placeholders. $x is the buffer that the statement is about,
// $y is another, and $label is a new label. Any other $name stands for a form of the
// rule of that name, or is listed in garbageGenerator.placeholder. The character # is
// the program's seed, which keeps its names apart from those of other programs.
//
// The forms can use s, dst and in, which are the function's parameters, the helpers in
// testdata/garbageoracle/p, and the fields and declarations at the end of this file.
// A form that is listed twice is chosen twice as often.
// None may make a buffer grow in proportion to its own size, or memory would run out.

// A garbageRule lists the forms of one construct. It is only a guide that some are
// called slips: whether a program makes garbage is decided by running it.
type garbageRule struct {
	plain  []string // correct forms
	nested []string // correct forms that are used only above the limit on depth
	go127  []string // correct forms that need Go 1.27
	slips  []string // mistakes, of which a program has at most one
}

var garbageGrammar = map[string]garbageRule{
	// Expressions.
	"test": {plain: []string{"in&1 == 0", "in&2 != 0", "in > 3", "in%3 == 1", "!(in < 2)", "in >= 2 && in <= 5", "in == 0 || in>>2 == 1"}},
	"from": {
		plain: []string{
			"$x[:0]",
			"$x[:0]",
			"$x[:0]",
			"$x[:0]",
			"$x",
			"$x",
			"$x[0:0]",
			"$x[:]",
			"$x[:0:cap($x)]",
			"$x[:min(len($x), 2)]",
			"$x[:cap($x)][:0]",
			"same($x[:0])",
			"[]byte(named($x)[:0])",
		},
		slips: []string{"$x[:0:0]", "$x[len($x):]", "$x[min(len($x), 24):]", "slices.Clip($x[:0])", "$y[:0]", "[]byte(nil)"},
	},
	"grown": {
		plain: []string{
			"append($from, data...)",
			"append($from, data...)",
			"append($from, text...)",
			"append($from, byte(in), 'x')",
			"append($from, make([]byte, 40+in)...)",
			"append(append($from, '['), data...)",
			"strconv.AppendInt($from, 1e18, 2)",
			"slices.Grow($from, 40+in)",
			"fill($from)",
			"push($from, data...)",
			"push[[]byte, byte]($from, 1, 2)",
			"second(in, fill($from))",
			"func(b []byte) []byte { return append(b, data...) }($from)",
		},
	},
	"emptied": {
		plain: []string{"$x[:0]", "$x[:0]", "$x[:len($x)/2]", "$x"},
		slips: []string{"[]byte(nil)", "[]byte{}", "$x[len($x):]", "$x[:0:0]", "*new([]byte)", "$y[:0:0]", "data[:0:0]"},
	},

	// Statements that grow a buffer and keep it.
	"growth": {
		plain: []string{
			"$x = $grown",
			"$x = $grown",
			"$x = $grown",
			"$x = $grown",
			"b := $grown\n$store",
			"b := $grown\n$store",
			"b := $grown\n$store",
			"var b = $grown\n$store",
			"$x = $grown\nb := $emptied\n$store",
			"$x = $grown\nb := $emptied\n$store",
			"b := $emptied\n$store\n$x = $grown",
			"fillThrough(&$x)",
			"fillAndEmpty(&$x, &$y, false)",
			"$x, size = fillAndCount($from)",
			"$x, $y = $grown, $y[:0]",
			"$x = $grown\n$x, $y = $y, $x",
			"b := $from\nfor i := range 3 + in {\nb = append(b, data[i:]...)\n}\n$store",
			"b := $from\ndefer func() { $x = b }()\nb = append(b, data...)",
			"p := new($from)\n*p = append(*p, data...)\n$x = *p",
			"t := struct{ b []byte }{$from}\nt.b = append(t.b, data...)\n$x = t.b",
			"t := [...][]byte{1: $grown}\n$x = t[1]",
			"var v any = $grown\nif b, ok := v.([]byte); ok {\n$store\n}",
		},
		slips: []string{
			"size += len($grown)",
			"fillAndEmpty(&$x, &$x, true)",
			"fillAndEmpty(&$x, &$y, true)",
			"$y = $grown",
			"$x, $x = $grown, $x",
			"$x = $grown\nzero(&$x)",
			"$x = $grown\n$y, $x = $x, nil",
			"b := $from\ndefer set(&$x, b)\nb = append(b, data...)\nsize += len(b)",
			"b := $from\ndefer func(b []byte) { $x = b }(b)\nb = append(b, data...)\nsize += len(b)",
			"b := $from\n$x = $grown\n$store",
			"p := new($from)\n*p = append(*p, data...)",
			"p := new(&$x)\n$x = $grown\n**p = nil",
			"t := [...][]byte{1: $grown}\n$x = t[in&1]",
			"t := [1][]byte{$from}\nfor _, b := range t {\nb = append(b, data...)\nsize += len(b)\n}\n$x = t[0]",
			"b := $from\nif b := append(b, data...); $test {\nsize += len(b)\n}\n$store",
		},
	},

	// Statements that empty a buffer. Their slips make garbage only beside one that grows it.
	"reset": {
		plain: []string{
			"$x = $emptied",
			"b := $emptied\n$store",
			"s := $alias\n_ = s\nb := $emptied\n$store",
			"$x = $x[:copy($x, $x[min(len($x), 24):])]",
		},
		slips: []string{
			"$x = nil",
			"$x = $x[min(len($x), 24):]",
			"$x = $x[len($x):]",
			"$x = slices.Clip($x[:0])",
			"zero(&$x)",
			"var b []byte\n$store",
			"if $test {\nvar b []byte\n$store\n}",
			"s := $alias\n_ = s\n$x = nil",
			"$x, $y = nil, $x",
			"if len($x) > 0 {\n$x = nil\n}",
		},
	},

	// Statements that put b in $x. The slips do so only sometimes.
	"store": {
		plain: []string{
			"$x = b",
			"$x = b",
			"$x = b",
			"$x = b",
			"$x = b[:0]",
			"$x, size = b, len(b)",
			"set(&$x, b)",
			"assign(&$x, b)",
			"$method",
			"$method",
			"$method",
			"p := &$x\n*p = b",
			"p := same(&$x)\n*p = b",
			"p := new(&$x)\n**p = b",
			"setAll(b, &$x)",
			"f := set\nf(&$x, b)",
			"_ = set(&$x, b) && $test",
			"_ = set(&$x, b) || $test",
			"t := struct{ p *[]byte }{p: &$x}\n*t.p = b",
			"var v any = &$x\n*v.(*[]byte) = b",
			"*(*named)(&$x) = b",
			"defer set(&$x, b)",
			"t := [2]*[]byte{&$x, &$x}\n*t[in&1] = b",
		},
		nested: []string{
			"if $test {\n$store\n} else {\n$store\n}",
			"switch {\ncase $test:\nsize++\nfallthrough\ndefault:\n$store\n}",
			"switch k := in & 3; k {\ncase 0, 1:\n$store\ndefault:\n$store\n}",
			"switch any(in).(type) {\ncase int:\n$store\n}",
			"select {\ncase <-never:\n$store\ndefault:\n$store\n}",
			"for {\n$store\nbreak\n}",
			"for range 2 {\n$store\n}",
			"$label:\nfor {\nfor {\n$store\nbreak $label\n}\n}",
			"if $test {\ngoto $label\n}\nsize--\n$label:\n$store",
			"func() {\n$store\n}()",
			"twice(func() {\n$store\n})",
			"defer func() {\n$store\n}()",
			"for range pair {\n$store\n}",
		},
		go127: []string{"s.Assign(&$x, b)", "f := s.Assign[[]byte]\nf(&$x, b)", "(*state#).Assign(s, &$x, b)"},
		slips: []string{
			"if $test {\n$store\n}",
			"_ = ($test) && set(&$x, b)",
			"_ = ($test) || set(&$x, b)",
			"when($test, func() {\n$store\n})",
			"switch in {\ncase 1, 2:\n$store\n}",
			"switch {\ndefault:\nif $test {\nbreak\n}\n$store\n}",
			"switch any(in).(type) {\ncase string:\n$store\n}",
			"select {\ncase never <- in:\n$store\ndefault:\n}",
			"select {\ncase <-closed:\ncase <-never:\n$store\n}",
			"for range in {\n$store\n}",
			"for range upTo(in) {\n$store\n}",
			"for range closed {\n$store\n}",
			"$label:\nfor range 2 {\nfor range 2 {\nif $test {\ncontinue $label\n}\n$store\n}\n}",
			"if $test {\ngoto $label\n}\n$store\n$label:\nsize++",
			"p := &$x\nif $test {\np = &$y\n}\n*p = b",
			"t := [2]*[]byte{&$x, &$y}\n*t[in&1] = b",
			"p := new($x)\n*p = b",
			"p := &$x\nq := p\np, *q = &$y, nil\n*p = b",
			"setAll(b)",
			"f := func() {\n$store\n}\nif $test {\nf = func() {}\n}\nf()",
			"func() {\ndefer func() { _ = recover() }()\nsize /= in\n$store\n}()",
			"func() {\ndefer func() { _ = recover() }()\nif $test {\npanic(\"stop\")\n}\n$store\n}()",
			"done := make(chan struct{})\ngo func() {\n$store\nclose(done)\n}()\n<-done",
		},
	},
	"methodCall": {
		plain: []string{
			"s.keep(b, in)",
			"f := s.keep\nf(b, in)",
			"(*state#).keep(s, b, in)",
			"f := (*state#).keep\nf(s, b, in)",
			"keeper(s).keep(b, in)",
			"var k keeper = s\nf := k.keep\nf(b, in)",
			"keeper.keep(s, b, in)",
			"struct{ *state# }{s}.keep(b, in)",
			"defer s.keep(b, in)",
		},
		slips: []string{
			"t := *s\nt.keep(b, in)",
			"t := s\nf := t.keep\nt = new#()\nf(nil, in)\nt.keep(b, in)",
			"f := s.keep\ndefer f(nil, in)\nf(b, in)",
		},
	},

	// Statements that hold other statements.
	"control": {
		plain: []string{
			"if $test {\n$block\n}",
			"if k := in ^ 1; k > 4 {\n$block\n} else if $test {\n$block\n}",
			"switch in & 3 {\ncase 0:\n$block\nfallthrough\ncase 1:\n$block\n}",
			"switch v := any(s).(type) {\ncase nil, int:\ncase *state#:\ns := v\n_ = s\n$block\n}",
			"select {\ncase _, ok := <-closed:\n_ = ok\n$block\ncase never <- in:\n}",
			"for i := 0; i < in&3; i++ {\n$block\n}",
			"i := in & 3\nfor i > 0 {\ni--\n$block\n}",
			"for range in & 3 {\n$block\n}",
			"for i, c := range data[:2] {\nif int(c)&i == in {\ncontinue\n}\n$block\n}",
			"for _, r := range \"aé\" {\nsize += int(r)\n$block\n}",
			"for i := range upTo(in & 3) {\n$block\nif i == 1 {\nbreak\n}\n}",
			"for _, last := range pair {\nif last {\ncontinue\n}\n$block\n}",
			"i := 0\n$label:\n$block\nif i++; i < 2 {\ngoto $label\n}",
			"if $test {\ngoto $label\n}\n$block\n$label:\n;",
			"twice(func() {\n$closure\n})",
			"defer func() {\n$closure\n}()",
			"f := func(s *state#) {\n$closure\n}\nf(s)",
			"s := $alias\n_ = s\n$block",
			"s := $alias\n_ = s\n$block",
		},
	},
	"alias": {
		plain: []string{"same(s)", "*new(s)", "any(s).(*state#)", "keeper(s).(*state#)", "s.self", "[]*state#{s, s}[in&1]", "&global#"},
		slips: []string{"new#()", "new(*s)", "[]*state#{s, new(*s)}[in&1]"},
	},

	// Statements about one kind of exemption each.
	"presize": {
		plain: []string{
			"n := 40 + in\nif $tooSmall {\n$x = make([]byte, $enough)\n}\n$x = $x[:n]",
			"n := 40 + in\nif $tooSmall {\nb := make([]byte, $enough)\n$store\n}",
			"n := 40 + in\nif $tooSmall {\n$x = make([]byte, $enough)\n}\n$x = append($x[:0], data...)",
			"if $x == nil {\n$x = make([]byte, 0, 64)\n}",
			"if n := len(data); cap($x)-len($x) < n {\nb := make([]byte, len($x), 2*cap($x)+n)\ncopy(b, $x)\n$x = b\n}\n$x = append($x, data...)",
		},
		slips: []string{
			"if len($x)+len(data) > cap($x) {\n$x = make([]byte, 0, max(len(data), 64))\n}\n$x = append($x, data...)",
			"if cap($x) < 64 {\n$y = make([]byte, 64)\n}",
			"if len($x) == 0 {\n$x = make([]byte, 0, 64)\n}",
			"if cap($x) < 64 {\n$x = make([]byte, 64)[32:]\n}",
			"n := 40 + in\nif cap($x) < n {\nn /= 2\n$x = make([]byte, n)\n}",
		},
	},
	"tooSmall": {
		plain: []string{"cap($x) < n", "n > cap($x)", "!(cap($x) >= n)", "$x == nil || cap($x) < n"},
		slips: []string{"cap($x) <= 2*n", "cap($x) != n+1", "cap($y) < n", "cap($x) < n || $test", "cap($x) < n*n"},
	},
	"enough": {
		plain: []string{"n", "0, n", "n, 2*n", "max(n, 64)", "n+8", "0, n<<1"},
		slips: []string{"n-1", "0, n/2", "min(n, 44)", "44", "n&^7"},
	},
	"local": {
		plain: []string{
			"var a [64]byte\nsize += len(append(a[:0], text...))",
			"b := make([]byte, 0, 64)\nb = append(b, text[:40]...)\nsize += len(append(b, 1, 2))",
			"b := make([]byte, 0, 64)\nfor i := range 64 {\nb = append(b, byte(i))\n}\nsize += len(b)",
			"if len($x)+len(data) <= cap($x) {\nsize += len(append($x, data...))\n}",
			"var a [64]byte\nsize += len(strconv.AppendInt(a[:0], 1e18, 10))",
			"size += len(same(string(data[:1])))",
			"size += copy($x, text)\nclear($x[:min(len($x), 8)])",
			"if len($x) >= 4 {\nsize += int([4]byte($x)[in&3] + (*[4]byte)($x)[0])\n}",
			"size += countOf(small(in))",
			"var c counter = small(in)\nsize += c.count()",
			"size += describe(in)",
			"const k = 3\ntype point struct{ x, y int }\np := &point{k, -in}\np.x *= p.y\np.y |= +k\np.x <<= 1\nsize ^= p.x - ^p.y",
			"var f func(int) int\nf = func(n int) int {\nif n == 0 {\nreturn 0\n}\nreturn f(n-1) + 1\n}\nsize -= f(in)",
			"var c interface{ count() int } = small(real(complex(1.5, 2)) * 2)\nsize += c.count()",
		},
		slips: []string{
			"var a [48]byte\nsize += len(append(a[:0], text...))",
			"var a [64]byte\nsize += len(append(a[20:20], text...))",
			"b := make([]byte, 40, 64)\nsize += len(append(b, text[:40]...))",
			"b := make([]byte, 0, 64)\nfor i := range 60 + in {\nb = append(b, byte(i))\n}\nsize += len(b)",
			"b := make([]byte, 0, 64)\nfor i := 0; i <= 64; i++ {\nb = append(b, byte(i))\n}\nsize += len(b)",
			"if len($x) <= cap($x) {\nsize += len(append($x, text...))\n}",
			"var a [40]byte\nsize += len(strconv.AppendInt(a[:0], 1e18, 2))",
			"size += len(same(string(data[:in]) + text))",
			"t := text[in:]\nt += t\nsize += len(same(t))",
			"b := []byte(text[in:])\nb[0]++\nsize += len(fill(b[:0]))",
			"size += countOf(boxing(in))",
			"var c counter = small(in)\nif $test {\nc = boxing(in)\n}\nsize += c.count()",
			"size += describe(text)",
			"sink = in + 1000",
		},
	},
	"structure": {
		plain: []string{
			"s.inner.c = append(s.inner.c, data...)\ns.inner = inner#{c: s.inner.c[:0]}",
			"s.inner = inner#{fill(s.inner.c[:0]), in}",
			"t := s.inner\nt.c = fill(t.c[:0])\ns.inner = t",
			"t := *s\nt.a = fill(t.a[:0])\n*s = t",
			"s.outer.e = fill(s.outer.e)\ns.outer = outer#{base#: base#{s.outer.e[:0]}}",
			"for i := range s.rows {\ns.rows[i] = fill(s.rows[i][:0])\n}",
			"for i, row := range s.list {\ns.list[i] = fill(row[:0])\n}",
			"s.rows[0] = fill(s.rows[0][:0])\ns.rows[0], s.rows[1] = s.rows[1], s.rows[0]",
			"s.text.Reset()\ns.text.Write(data)",
			"s.text.Reset()\ns.text.Write(fill(s.text.AvailableBuffer()))",
		},
		go127: []string{"s.outer.e = fill(s.outer.e)\ns.outer = outer#{e: $promoted}", "s.outer = outer#{n: in, e: fill($promoted)}"},
		slips: []string{
			"s.inner.c = fill(s.inner.c)\ns.inner = inner#{n: in}",
			"t := s.inner\nt.c = fill(t.c[:0])",
			"t := s.inner\ns.inner.c = fill(s.inner.c)\ns.inner = t",
			"s.outer.e = fill(s.outer.e)\ns.outer.base# = base#{}",
			"s.inner.c = fill(s.inner.c)\nzero(&s.inner)",
			"s.rows[in&1] = fill(s.rows[in>>1&1][:0])",
			"i := 0\nb := fill(s.rows[i][:0])\ni++\ns.rows[i] = b",
			"s.rows[0] = fill(s.rows[0])\nclear(s.rows[:])",
			"s.list[0] = fill(s.list[0])\nwipe(s.list)",
			"s.list[0] = fill(s.list[0])\ncopy(s.list, s.list[1:])",
			"s.list = append(s.list[:0], nil, nil)\ns.list[0] = fill(s.list[0])",
			"s.a = fill(s.a)\nfor _, s.a = range [1][]byte{} {\n}",
			"s.a = fill(s.a)\ns.a, _ = sink.([]byte)",
			"s.a = fill(s.a)\ns.self.a = nil",
			"s.text.Write(data)\ns.text = bytes.Buffer{}",
		},
	},
	"promoted": {plain: []string{"s.outer.e[:0]"}, slips: []string{"nil", "s.outer.e[:0:0]"}},
	"map": {
		plain: []string{
			"clear(s.seen)\nfor i := range 20 + in {\ns.seen[i]++\n}",
			"if s.seen == nil {\ns.seen = make(map[int]int)\n}\ns.seen[in] = in\nclear(s.seen)",
			"for k, v := range s.seen {\nsize += v\ndelete(s.seen, k)\n}",
			"if v, ok := s.seen[in]; ok {\nsize += v\n}",
			"s.byKey[in] = fill(s.byKey[in][:0])",
		},
		slips: []string{
			"s.seen = map[int]int{in: 1}",
			"m := map[int]int{}\nfor i := range 20 {\nm[i]++\n}",
			"clear(s.byKey)\ns.byKey[in] = fill(s.byKey[in])",
			"s.byKey[in] = fill(s.byKey[in])\ndelete(s.byKey, in)",
			"s.byKey[0] = fill(s.byKey[1][:0])",
			"clear(s.seen)\ns.seen[in]++\ns.seen = make(map[int]int)",
			"if s.seen == nil {\ns.seen = make(map[int]int)\n}\nclear(s.seen)\ns.seen[in]++\ns.seen = nil",
		},
	},
	"lazy": {
		plain: []string{
			"if s.lazy == nil {\ns.lazy = $object\n}\ns.lazy.c = fill(s.lazy.c[:0])",
			"p := s.lazy\nif p == nil {\np = $object\ns.lazy = p\n}\np.n++",
			"if lazy# == nil {\nlazy# = $object\n}",
			"s.once.Do(func() { s.lazy = $object })",
		},
		slips: []string{
			"if s.lazy == nil {\nlazy# = $object\n}",
			"if s.lazy == nil || $test {\ns.lazy = $object\n}",
			"if s.lazy == nil {\ns.lazy = $object\n}\nlazy#, s.lazy = s.lazy, nil",
			"p := s.lazy\nif p == nil {\np = $object\nif $test {\ns.lazy = p\n}\n}",
			"s.lazy = nil",
			"if s.lazy == nil {\ns.lazy = $object\n}\nzero(&s.lazy)",
			"var once sync.Once\nonce.Do(func() { s.lazy = $object })",
			"s.once.Do(func() { s.lazy = $object })\ns.once = sync.Once{}",
		},
	},
	"object": {plain: []string{"new(inner#)", "&inner#{n: in}", "new(inner#{c: make([]byte, 0, 64)})"}},
	"pool": {
		plain: []string{
			"s := pool#.Get().(*state#)\n$closure\n$put",
			"s := pool#.Get().(*state#)\n$closure\n$put",
			"s := pool#.Get().(*state#)\ndefer pool#.Put(s)\n$block",
			"p, _ := s.spare.Get().(*inner#)\nif p == nil {\np = $object\n}\np.c = fill(p.c[:0])\ns.spare.Put(p)",
			"if s.held == nil {\ns.held = pool#.Get().(*state#)\n}",
			"if s.held != nil {\npool#.Put(s.held)\ns.held = nil\n}",
		},
		slips: []string{
			"s.held = pool#.Get().(*state#)",
			"s.held = nil",
			"s := pool#.Get().(*state#)\nif $test {\ndefer pool#.Put(s)\n}",
			"p, _ := s.spare.Get().(*inner#)\nif p == nil {\np = $object\n}\ns.wrong.Put(p)",
			"t := pool#.Get().(*state#)\nt = pool#.Get().(*state#)\npool#.Put(t)",
		},
	},
	"put": {
		plain: []string{
			"pool#.Put(s)",
			"pool#.Put(s)",
			"s.release()",
			"f := s.release\nf()",
			"if cap(s.a) <= 1<<26 {\npool#.Put(s)\n}",
			"p := &pool#\np.Put(s)",
		},
		slips: []string{
			"_ = s",
			"if $test {\npool#.Put(s)\n}",
			"other#.Put(s)",
			"pool#.Put(new(*s))",
			"_ = ($test) && s.release()",
			"s.a = fill(s.a)\ns.a = nil\npool#.Put(s)",
			"select {\ncase queue# <- s:\ndefault:\n}",
			"p := &pool#\nif $test {\np = &other#\n}\np.Put(s)",
		},
	},

	// Statements that can return, and so cannot stand in a function literal.
	"exit": {
		plain: []string{
			"if $test {\nreturn nil, $error\n}",
			"if $test {\nsink = in + 1000\nreturn nil, $error\n}",
			"if $test {\nreturn dst, nil\n}",
			"if in == 6 {\npanic(\"bad input \" + strconv.Itoa(in))\n}",
			"if _, err := parse(in); err != nil {\n$handle\n}",
			"size += must(parse(in))",
			"if _, err := parse(in); wrap(err) != nil {\nreturn nil, err\n}",
			"b := $grown\nif $test {\nreturn nil, $error\n}\n$store",
			"for i := range upTo(in) {\nif i == 5 {\nreturn dst, $error\n}\n}",
		},
		slips: []string{
			"size, _ = parse(in)",
			"b := $grown\nif $test {\nreturn dst, nil\n}\n$store",
			"if $test {\nreturn fill(dst)[:0:0], nil\n}",
			"if $test {\nreturn fill($x[:0]), nil\n}",
			"defer func() { _ = recover() }()\nsize += must(parse(in))",
			"for i := in; ; i++ {\nif _, err := parse(i); err == nil {\nbreak\n}\n}",
			"var err error = &failure{in: in}\nsink = err\nif $test {\nerr = nil\n}\nreturn dst, err",
		},
	},
	"error": {
		plain: []string{"errFixed", "&failure{in: in}", "errors.New(strconv.Itoa(in))", "wrap(errFixed)"},
		slips: []string{"errCleared", "wrap(errCleared)", "swallow(errFixed)", "errors.Join()"},
	},
	"handle": {
		plain: []string{"return nil, err", "return dst, wrap(err)", "return nil, &failure{in, err}", "panic(err)"},
		slips: []string{
			"return dst, nil",
			"return dst, swallow(err)",
			"size++",
			"if $test {\nreturn nil, err\n}",
			"return dst, errors.Unwrap(err)",
		},
	},
	"call": {
		plain: []string{
			"b, err := $callee(s, $from, in)\nif err != nil {\n$handle\n}\n$store",
			"$x = must($callee(s, $from, in))",
			"if $test {\nreturn $callee(s, dst, in)\n}",
			"if in > 5 {\nreturn $self(s, fill(dst), in-6)\n}",
		},
		slips: []string{"$x, _ = $callee(s, $from, in)", "must($callee(s, $from, in))", "$x = must($callee(new(*s), $from, in))"},
	},

	// The body of a function, with results that have names or do not.
	"unnamed": {plain: []string{"$block\nreturn dst, nil", "$block\nreturn append(dst, data...), nil"}},
	"named": {
		plain: []string{
			"$block\nout = dst\nreturn",
			"defer func() { out = dst }()\n$block\nreturn nil, nil",
			"defer func() { err = wrap(err) }()\n$block\nreturn dst, nil",
			"defer func() {\nif err != nil {\nerr = &failure{in, err}\n}\n}()\n$block\n_, err = parse(in)\nreturn dst, err",
		},
		slips: []string{
			"defer func() { err = nil }()\n$block\n_, err = parse(in)\nreturn dst, err",
			"defer zero(&err)\n$block\n_, err = parse(in)\nreturn dst, err",
			"defer func() { out = nil }()\n$block\nreturn fill(dst), nil",
			"out = dst\n$block\nsize += len(fill(dst))\nreturn",
		},
	},
}

// garbageBuffers are the places where a program can keep a buffer, besides dst.
var garbageBuffers = []string{
	"s.a", "s.a", "s.a", "s.b", "s.b", "s.inner.c", "s.outer.e", "s.ptr.c", "s.rows[1]", "s.rows[in&1]", "s.list[in&1]", "s.self.a", "(*s.indirect)", "buffer#",
}

// garbageFields are the fields of a program's state, and what its constructor puts in them.
// A program has those that it uses.
var garbageFields = []struct{ name, typ, value string }{
	{"a", "[]byte", ""},
	{"b", "[]byte", ""},
	{"inner", "inner#", ""},
	{"outer", "outer#", ""},
	{"ptr", "*inner#", "new(inner#)"},
	{"lazy", "*inner#", ""},
	{"rows", "[2][]byte", ""},
	{"list", "[][]byte", "make([][]byte, 2)"},
	{"indirect", "*[]byte", "&s.a"},
	{"self", "*state#", "s"},
	{"held", "*state#", ""},
	{"seen", "map[int]int", "map[int]int{}"},
	{"byKey", "map[int][]byte", "map[int][]byte{}"},
	{"text", "bytes.Buffer", ""},
	{"once", "sync.Once", ""},
	{"spare", "sync.Pool", ""},
	{"wrong", "sync.Pool", ""},
}

// garbageDeclarations are added to a program that mentions them. Each can mention later ones.
// The statement in reset is run before each measurement.
var garbageDeclarations = []struct{ mention, source, reset string }{
	{"keep", "func (s *state#) keep(b []byte, in int) { $x = b }", ""},
	{".release", "func (s *state#) release() bool { pool#.Put(s); return true }", ""},
	{".Assign", "func (*state#) Assign[S ~[]byte](p *S, b S) { *p = b }", ""},
	{"pool#", "var pool# = sync.Pool{New: func() any { return new#() }}", ""},
	{"other#", "var other# sync.Pool", ""},
	{"queue#", "var queue# chan<- *state#", ""},
	{"buffer#", "var buffer# []byte", "buffer# = nil"},
	{"global#", "var global# state#", "global# = *new#()"},
	{"lazy#", "var lazy# *inner#", "lazy# = nil"},
}

// garbageTypes are the types of fields. They too are added to a program that mentions them.
var garbageTypes = []struct{ mention, source string }{
	{"inner#", "type inner# struct {\nc []byte\nn int\n}"},
	{"outer#", "type outer# struct {\nbase#\nn int\n}\n\ntype base# struct{ e []byte }"},
}
