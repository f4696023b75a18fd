package main

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

var (
	now     = time.Now()
	times   = []time.Time{{}, now, now.UTC(), time.Unix(-1<<55, 0), time.Unix(1<<55, 0), now.In(time.FixedZone("", -3600))}
	layouts = []string{time.RFC3339, time.RFC3339Nano, time.RFC1123, time.RFC850, time.StampMicro, "January Monday 002 __2 -07:00:00 pm"}

	buffer  bytes.Buffer
	builder strings.Builder
	once    sync.Once
	table   = sync.OnceValue(func() []int { return make([]int, 1000) })
)

func GoodAppendInt()   { buf = strconv.AppendInt(buf[:0], number, 10) }
func GoodAppendHex()   { buf = strconv.AppendUint(buf[:0], uint64(number), 16) }
func GoodAppendBase()  { buf = strconv.AppendInt(buf[:0], -number, size+7) }
func GoodAppendBool()  { buf = strconv.AppendBool(buf[:0], yes) }
func GoodAppendQuote() { buf = strconv.AppendQuoteRune(strconv.AppendQuote(buf[:0], text), 'é') }
func GoodAppendRune()  { buf = utf8.AppendRune(buf[:0], rune(number&0x7ff)) }
func BadAppendInt()    { buf = strconv.AppendInt(nil, number, 10) }
func BadAppendQuote()  { size = len(strconv.AppendQuote(buf[:0:0], text)) & 0 }
func BadAppendRune()   { buf = utf8.AppendRune(nil, 'é') }
func BadFormatInt()    { sink = strconv.FormatInt(number, 16) }

func GoodAppendFloat() {
	for _, verb := range []byte("beEfgGxX") {
		buf = strconv.AppendFloat(buf[:0], float64(number)/7, verb, -1, 64)
		buf = strconv.AppendFloat(buf, 1e300, verb, 40, 64)
	}
}

func BadAppendFloat() {
	var small [2]byte
	size = len(strconv.AppendFloat(small[:0], 1e300, 'f', 40, 64)) & 0
}

func GoodAppendTime() {
	for _, t := range times {
		for _, layout := range layouts {
			buf = t.AppendFormat(buf[:0], layout)
		}
	}
}

func BadAppendTime() { buf = now.AppendFormat(make([]byte, 0, size), time.RFC3339) }
func BadMonth()      { sink = time.Month(number).String() }
func GoodDuration()  { buf = append(buf[:0], time.Duration(-1<<63+number).String()...) }
func BadDuration() {
	text = time.Duration(number).String()[:0] + text
	sink = time.Duration(number).String()
}

func GoodBinary() {
	buf = binary.LittleEndian.AppendUint32(buf[:0], 7)
	buf = binary.BigEndian.AppendUint64(buf, 7)
	buf = binary.AppendVarint(binary.AppendUvarint(buf, 1<<60), number)
}

func BadBinary()    { buf = binary.AppendUvarint([]byte{}, 1<<60) }
func GoodEncoding() { buf = hex.AppendEncode(base64.StdEncoding.AppendEncode(buf[:0], data), data) }
func BadEncoding()  { buf = hex.AppendEncode(nil, data) }
func GoodGrow()     { buf = slices.Grow(buf[:0], len(data)) }
func BadGrow()      { buf = slices.Grow(slices.Clip(buf[:0]), len(data)) }
func BadClone()     { buf = slices.Clone(data) }

func GoodBuffer() {
	buffer.Reset()
	buffer.Grow(10)
	buffer.Write(data)
	buffer.WriteByte(1)
	buffer.WriteRune('é')
	buffer.WriteString(text)
}

func BadLocalBuffer() {
	var b bytes.Buffer
	b.Write(data)
}

func BadReplacedBuffer() {
	buffer.Write(data)
	buffer = bytes.Buffer{}
}

func BadBuilder() {
	builder.Reset()
	builder.WriteString(text)
}

func BadBuilderResetAfter() {
	builder.Grow(100)
	builder.Reset()
}

func GoodOnce()      { once.Do(func() { sink = make([]int, 1000) }) }
func GoodOnceValue() { size = len(table()) & 0 }

func BadLocalOnce() {
	var once sync.Once
	once.Do(func() { sink = make([]int, 1000) })
}

func BadResetOnce() {
	once = sync.Once{}
	once.Do(func() { sink = make([]int, 1000) })
}

func GoodAvailableBuffer() {
	buffer.Reset()
	buffer.Write(strconv.AppendInt(buffer.AvailableBuffer(), number, 10))
}

var emptyBuffer bytes.Buffer

func BadAvailableBuffer() {
	size = len(strconv.AppendInt(emptyBuffer.AvailableBuffer(), number, 10)) & 0
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func GoodPooledBuffer() {
	b := buffers.Get().(*bytes.Buffer)
	defer func() {
		if b.Cap() <= 1<<16 {
			b.Reset()
			buffers.Put(b)
		}
	}()
	b.WriteString(strings.TrimSpace(text))
}

type writer struct{ bytes.Buffer }

var embedded writer

func GoodEmbeddedBuffer() {
	embedded.Truncate(0)
	embedded.Write(data)
}

func GoodAppendText() {
	b, err := now.AppendText(buf[:0])
	if err != nil {
		panic(err)
	}
	buf = b
}

func GoodSlices() {
	numbers = slices.Insert(numbers[:2], 1, 7, 8)
	slices.Sort(numbers)
	numbers = slices.Delete(numbers, 0, 1)
	size = strings.IndexFunc(text, unicode.IsSpace) & 0
}

// The probes from here on are for the table of facts in internal/flow/std.go.

var (
	shared  sync.Map
	pattern = regexp.MustCompile(`(\d)+9(0|x)`)
	scratch = scratchFile()
	digest  [sha256.Size]byte
)

func scratchFile() *os.File {
	f, err := os.Create("scratch.txt")
	if err != nil {
		panic(err)
	}
	return f
}

func must(_ int, err error) {
	if err != nil {
		panic(err)
	}
}

func GoodSleep()   { time.Sleep(time.Microsecond) }
func GoodSum256()  { digest = sha256.Sum256(data) }
func GoodMapLoad() { sink, _ = shared.Load("key") }
func GoodMatch()   { yes = pattern.Match(data) && pattern.MatchString(text) }
func BadFind()     { sink = pattern.FindAllIndex(data, -1) }

func BadLocalMapLoad() {
	var local sync.Map
	sink, _ = local.Load("key")
}

func GoodDigests() {
	n := md5.Sum(data)[0] + sha1.Sum(data)[0] + sha256.Sum224(data)[0]
	n += sha512.Sum384(data)[0] + sha512.Sum512(data)[0] + sha512.Sum512_224(data)[0] + sha512.Sum512_256(data)[0]
	n += sha3.Sum224(data)[0] + sha3.Sum256(data)[0] + sha3.Sum384(data)[0] + sha3.Sum512(data)[0]
	digest[0] = n
}

var (
	castagnoli, koopman = crc32.MakeTable(crc32.Castagnoli), crc32.MakeTable(crc32.Koopman)
	seed                = maphash.MakeSeed()
)

func GoodChecksums() {
	n := crc32.ChecksumIEEE(data) + crc32.Checksum(data, castagnoli) + crc32.Update(0, koopman, data)
	digest[0] = byte(n) + byte(maphash.Comparable(seed, number))
}

// client and server are the two ends of a connection within this program.
var client, server = func() (client, server *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(0, err)
	client, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	must(0, err)
	server, err = listener.AcceptTCP()
	must(0, err)
	return client, server
}()

func GoodConnection() {
	must(client.Write(digest[:1]))
	must(server.Read(digest[:1]))
}

var floats = []float64{-math.MaxFloat64, -2.2250738585072014e-308, -0.00012345678901234567, -123456789012345678901, math.Inf(-1), math.NaN()}

func GoodLongestFloats() {
	var room [24]byte
	for _, f := range floats {
		n := len(strconv.AppendFloat(room[:0], f, 'e', -1, 64)) + len(strconv.AppendFloat(room[:0], f, 'G', -1, 64))
		size = n & 0
	}
}

func GoodRandom() {
	n := rand.Int() + rand.IntN(7) + rand.N(7)
	n += int(rand.Int32()+rand.Int32N(7)) + int(rand.Int64()+rand.Int64N(7))
	n += int(rand.Uint()+rand.UintN(7)) + int(rand.Uint32()+rand.Uint32N(7)) + int(rand.Uint64()+rand.Uint64N(7))
	n += int(rand.Float32()) + int(rand.Float64()+rand.NormFloat64()+rand.ExpFloat64())
	size = n & 0
}

func GoodFile() {
	must(scratch.Write(data))
	must(scratch.WriteString(text))
	must(scratch.WriteAt(data, 0))
	must(scratch.ReadAt(digest[:], 0))
}

var readable = func() *os.File {
	f, err := os.Open(os.Args[0])
	if err != nil {
		panic(err)
	}
	return f
}()

func GoodFileRead() { must(readable.Read(digest[:])) }

func BadIgnoredFileError() { _, _ = readable.Write(data) }

func GoodLongestNumbers() {
	var decimal [20]byte
	var bits [65]byte
	var varint [10]byte
	n := len(strconv.AppendInt(decimal[:0], math.MinInt64+int64(size), 10))
	n += len(strconv.AppendUint(decimal[:0], math.MaxUint64-uint64(size), 10))
	n += len(strconv.AppendInt(bits[:0], math.MinInt64+int64(size), 2))
	n += len(binary.AppendUvarint(varint[:0], math.MaxUint64-uint64(size)))
	n += len(binary.AppendVarint(varint[:0], math.MinInt64+int64(size)))
	size = n & 0
}

func BadOneByteShort() {
	var decimal [19]byte
	size = len(strconv.AppendInt(decimal[:0], math.MinInt64+int64(size), 10)) & 0
}
