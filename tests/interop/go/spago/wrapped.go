package main

// Models whose matrices are inside the user's own types.

import (
	"bytes"
	"encoding/gob"
	"net/netip"

	"github.com/nlpodyssey/spago/mat"
	"github.com/nlpodyssey/spago/nn"
)

type ByValue struct{ mat.Dense[float32] }
type ByPointer struct{ *mat.Dense[float64] }
type Twice struct{ ByPointer }

// Hosted embeds two marshalers, and so is none.
type Hosted struct {
	*mat.Dense[float32]
	netip.Addr
}

// Labeled marshals itself as a gob stream of two values.
type Labeled struct {
	*mat.Dense[float32]
	label string
}

func (l Labeled) GobEncode() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := gob.NewEncoder(&buffer)
	check(encoder.Encode(l.label))
	check(encoder.Encode(map[string]mat.Matrix{l.label: l.Dense}))
	return buffer.Bytes(), nil
}

// Framed marshals its matrices after a header.
type Framed struct{ parts []*mat.Dense[float64] }

func (f Framed) MarshalBinary() ([]byte, error) {
	data := []byte("frame")
	for _, part := range f.parts {
		data = append(data, marshal(part)...)
	}
	return data, nil
}

func marshal(m *mat.Dense[float64]) []byte {
	data, err := m.MarshalBinary()
	check(err)
	return data
}

func noted[T float32 | float64](want tensors, name string) *mat.Dense[T] {
	m := matrix[T](len(want)%3, 2, len(want)%2 == 0)
	want[name] = describe(m)
	return m
}

func newWrapped(want tensors) any {
	gob.Register(&ByValue{})
	gob.Register(ByPointer{})
	gob.RegisterName("twice", &Twice{})
	return &struct {
		Value   ByValue
		Pointer *ByValue
		Inner   ByPointer
		Held    []mat.Matrix
		Param   *nn.Param
		Hosted  Hosted
		Labeled Labeled
		Framed  Framed
		Bytes   []byte
	}{
		ByValue{*noted[float32](want, "Value")},
		&ByValue{*noted[float32](want, "Pointer")},
		ByPointer{noted[float64](want, "Inner")},
		[]mat.Matrix{&ByValue{*noted[float32](want, "Held.0")}, ByPointer{noted[float64](want, "Held.1")}},
		&nn.Param{Matrix: &Twice{ByPointer{noted[float64](want, "Param")}}},
		Hosted{noted[float32](want, "Hosted.Dense"), netip.IPv6Loopback()},
		Labeled{noted[float32](want, "Labeled.1.gate"), "gate"},
		Framed{[]*mat.Dense[float64]{noted[float64](want, "Framed")}},
		marshal(noted[float64](want, "Bytes")),
	}
}

func newRoot(want tensors) any {
	return ByPointer{noted[float64](want, "")}
}
