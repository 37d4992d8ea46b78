package main

// Models with maps, which Go writes in a random order.

import (
	"encoding/gob"
	"math"
	"net/netip"

	"github.com/nlpodyssey/spago/mat"
	"github.com/nlpodyssey/spago/nn"
)

type Cell struct {
	Row  int
	Name string
}

// keyed gives each key a matrix, which must load under the field's name and the key's spelling.
func keyed[K comparable](want tensors, field string, spellings map[K]string) map[K]*nn.Param {
	result := map[K]*nn.Param{}
	for key, spelling := range spellings {
		result[key] = &nn.Param{Matrix: noted[float32](want, field+"."+spelling)}
	}
	return result
}

func newKeyed(want tensors) any {
	gob.Register(Cell{})
	return &struct {
		Signed   map[int64]*nn.Param
		Unsigned map[uint64]*nn.Param
		Bools    map[bool]*nn.Param
		Floats   map[float64]*nn.Param
		Complex  map[complex128]*nn.Param
		Arrays   map[[2]uint8]*nn.Param
		Structs  map[Cell]*nn.Param
		Hosts    map[netip.Addr]*nn.Param
		Texts    map[string]*nn.Param
		Any      map[any]*nn.Param
		Nested   map[string]map[string]*nn.Param
	}{
		keyed(want, "Signed", map[int64]string{
			1 << 53: "9007199254740992", 1<<53 + 1: "9007199254740993", -1<<52 - 1: "-4503599627370497",
			math.MinInt64: "-9223372036854775808", math.MaxInt64: "9223372036854775807", 0: "0",
		}),
		keyed(want, "Unsigned", map[uint64]string{math.MaxUint64: "18446744073709551615", 7: "7"}),
		keyed(want, "Bools", map[bool]string{false: "false", true: "true"}),
		keyed(want, "Floats", map[float64]string{0.1: "0.1", -2: "-2", math.Inf(1): "Infinity"}),
		keyed(want, "Complex", map[complex128]string{1 - 2i: "complex(1,-2)"}),
		keyed(want, "Arrays", map[[2]uint8]string{{0, 1}: "[0,1]", {200, 0}: "[200,0]"}),
		keyed(want, "Structs", map[Cell]string{{}: "{}", {1, "a"}: `{Row:1,Name:"a"}`, {0, "b"}: `{Name:"b"}`}),
		keyed(want, "Hosts", map[netip.Addr]string{netip.AddrFrom4([4]byte{192, 0, 2, 1}): "0xc0000201"}),
		keyed(want, "Texts", map[string]string{"a.b": "a.b", "\xff": `"\xff"`, "\xfe": `"\xfe"`, "\ufffd": "\ufffd"}),
		keyed(want, "Any", map[any]string{
			1: "int(1)", uint8(1): "uint8(1)", "1": `string("1")`, "x": "x", 2.5: "2.5", Cell{Row: 3}: "{Row:3}",
		}),
		map[string]map[string]*nn.Param{
			"a.b": keyed(want, `Nested."a.b"`, map[string]string{"c": `"c"`}),
			"a":   keyed(want, `Nested."a"`, map[string]string{"b.c": `"b.c"`}),
		},
	}
}

func unnameable() map[string]any {
	type model struct {
		W   mat.Matrix
		Odd any
	}
	one := func() *mat.Dense[float64] { return matrix[float64](1, 2, false) }
	models := map[string]any{}
	for name, odd := range map[string]any{
		"matrix-keys.gob": map[*nn.Param]mat.Matrix{{Matrix: matrix[float32](40, 40, true)}: one()},
		"nan-keys.gob":    map[float64]mat.Matrix{math.NaN(): one(), math.NaN(): one()},
		"own-layout.gob":  Framed{[]*mat.Dense[float64]{one(), one()}},
	} {
		gob.Register(odd)
		models[name] = model{one(), odd}
	}
	return models
}
