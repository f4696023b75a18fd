package facts

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"testing"
)

// fill sets every field by reflection, so that a new field that the codec forgets fails the round trip.
func fill(t testing.TB, rng *rand.Rand, v reflect.Value, inFunc bool) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(rng.IntN(2) == 0)
	case reflect.Int:
		v.SetInt(int64(rng.Int32()>>rng.IntN(32)) - 2)
	case reflect.String:
		v.SetString(string([]byte{'a', 0, 0xff, byte(rng.Uint32())})[rng.IntN(5):])
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, rng, v.Elem(), inFunc)
	case reflect.Slice:
		n := rng.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(t, rng, v.Index(i), inFunc)
		}
	case reflect.Struct:
		isFunc := v.Type() == reflect.TypeFor[Func]()
		for field, value := range v.Fields() {
			// Closures are listed flat, under the function that holds them.
			if !inFunc || field.Name != "Closures" {
				fill(t, rng, value, inFunc || isFunc)
			}
		}
	default:
		t.Fatalf("cannot fill a %s", v.Type())
	}
}

func randomPackage(t testing.TB, seed uint64) (p *Package) {
	fill(t, rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(&p).Elem(), false)
	return p
}

func TestEveryFieldSurvivesTheBinaryForm(t *testing.T) {
	for seed := range uint64(300) {
		want := randomPackage(t, seed)
		data := want.Encode()
		got, err := Decode(data)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !bytes.Equal(got.Encode(), data) {
			t.Fatalf("seed %d: equal facts give different bytes", seed)
		}
		clear(data) // The archive is unmapped after decoding.
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the facts changed; is a field missing from fields.go?", seed)
		}
	}
}

func TestDamagedBinaryFormIsRefused(t *testing.T) {
	data := randomPackage(t, 1).Encode()
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{data[:i], flipped} {
			if _, err := Decode(damaged); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("damage at byte %d gives %v", i, err)
			}
		}
	}
}

// FuzzDecode supplies the checksum, to get at what lies behind it.
func FuzzDecode(f *testing.F) {
	f.Add(new(Package).Encode()[crc32.Size:])
	for seed := range uint64(4) {
		f.Add(randomPackage(f, seed).Encode()[crc32.Size:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := Decode(append(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(body)), body...))
		if err != nil {
			return
		}
		if again, err := Decode(p.Encode()); err != nil || !reflect.DeepEqual(again, p) {
			t.Errorf("what was decoded does not survive a round trip (error %v)", err)
		}
	})
}
