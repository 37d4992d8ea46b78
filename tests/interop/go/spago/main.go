// Command spago writes and reads files with the real spaGO, and says in JSON what they hold.
//
//	spago write FOLDER   writes matrices and dumped models
//	spago read FILE      unmarshals a matrix
package main

import (
	"encoding"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/nlpodyssey/spago/mat"
	"github.com/nlpodyssey/spago/mat/float"
	"github.com/nlpodyssey/spago/nn"
	"github.com/nlpodyssey/spago/nn/activation"
	"github.com/nlpodyssey/spago/nn/linear"
	"github.com/nlpodyssey/spago/optimizers/adam"
)

type description struct {
	DType        string    `json:"dtype"`
	Shape        []int     `json:"shape"`
	RequiresGrad bool      `json:"requiresGrad"`
	Values       []float64 `json:"values"`
}

type tensors map[string]description

// block is only ever reached through an interface, so its types are defined in the middle of a value.
type block struct {
	nn.Module
	Inner nn.Model
	Scale *nn.Buffer
}

type network struct {
	nn.Module
	Title   string
	Rate    float64
	Phase   complex128
	Sizes   [2]int
	Flags   []bool
	Saved   time.Time
	Layers  []nn.Model
	Heads   map[string]*linear.Model
	ByIndex map[int]mat.Matrix
	Rows    []*nn.Param
	Plain   *mat.Dense[float64]
	Absent  *nn.Param
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func describe(m mat.Tensor) description {
	data := m.Data()
	return description{fmt.Sprint("float", data.BitSize()), m.Shape(), m.RequiresGrad(), append([]float64{}, data.F64()...)}
}

var counter = 0

func matrix[T float.DType](rows, columns int, requiresGrad bool) *mat.Dense[T] {
	values := make([]T, rows*columns)
	for i := range values {
		counter++
		values[i] = T(counter%23-11) / 7
	}
	return mat.NewDense[T](mat.WithShape(rows, columns), mat.WithBacking(values), mat.WithGrad(requiresGrad))
}

func layer[T float.DType](in, out int, path string, want tensors) *linear.Model {
	m := linear.New[T](in, out)
	m.W.ReplaceValue(matrix[T](out, in, true))
	m.B.ReplaceValue(matrix[T](out, 1, false))
	want[path+"W"], want[path+"B"] = describe(m.W), describe(m.B)
	return m
}

func newNetwork(want tensors) *network {
	scale, moment := matrix[float32](1, 1, false), matrix[float32](2, 1, false)
	inner := &block{Inner: layer[float64](3, 2, "Layers.2.Inner.Inner.", want)}
	m := &network{
		Title: "tagger", Rate: 0.1, Phase: 1 + 2i, Sizes: [2]int{-4, 1 << 40}, Flags: []bool{true, false},
		Saved:   time.Unix(1e9, 0),
		Layers:  []nn.Model{layer[float32](40, 30, "Layers.0.", want), activation.New(activation.Tanh), &block{Inner: inner, Scale: nn.Buf(scale)}},
		Heads:   map[string]*linear.Model{"größe": layer[float32](2, 2, "Heads.größe.", want)},
		ByIndex: map[int]mat.Matrix{-3: matrix[float32](0, 3, false)},
		Rows:    []*nn.Param{nn.NewParam(matrix[float32](2, 1, true))},
		Plain:   matrix[float64](2, 2, false),
	}
	m.Rows[0].State = &adam.State{M: moment}
	want["Layers.2.Scale"], want["ByIndex.-3"], want["Plain"] = describe(scale), describe(m.ByIndex[-3]), describe(m.Plain)
	want["Rows.0"], want["Rows.0.State.M"] = describe(m.Rows[0]), describe(moment)
	return m
}

func write(folder string) map[string]tensors {
	gob.Register(&block{})
	files := map[string]tensors{"network.gob": {}, "interface.gob": {}, "list.gob": {}}
	check(nn.DumpToFile(newNetwork(files["network.gob"]), filepath.Join(folder, "network.gob")))
	var model nn.Model = layer[float32](2, 3, "", files["interface.gob"])
	check(nn.DumpToFile(&model, filepath.Join(folder, "interface.gob")))
	check(nn.DumpToFile([]nn.Model{layer[float64](1, 2, "0.", files["list.gob"])}, filepath.Join(folder, "list.gob")))
	for name, build := range map[string]func(tensors) any{"wrapped.gob": newWrapped, "root.gob": newRoot, "keyed.gob": newKeyed} {
		files[name] = tensors{}
		check(nn.DumpToFile(build(files[name]), filepath.Join(folder, name)))
	}
	for name, model := range unnameable() {
		check(nn.DumpToFile(model, filepath.Join(folder, name)))
	}

	for _, shape := range [][2]int{{3, 4}, {5, 1}, {1, 1}, {0, 0}, {3, 0}, {70, 90}} {
		for _, flag := range []bool{false, true} {
			for _, m := range []mat.Matrix{matrix[float32](shape[0], shape[1], flag), matrix[float64](shape[0], shape[1], flag)} {
				bytes, err := m.(encoding.BinaryMarshaler).MarshalBinary()
				check(err)
				name := fmt.Sprintf("%s-%dx%d-%t.bin", describe(m).DType, shape[0], shape[1], flag)
				check(os.WriteFile(filepath.Join(folder, name), bytes, 0o600))
				files[name] = tensors{"": describe(m)}
			}
		}
	}
	return files
}

func read(path string) description {
	bytes, err := os.ReadFile(path)
	check(err)
	single, double := new(mat.Dense[float32]), new(mat.Dense[float64])
	if single.UnmarshalBinary(bytes) == nil {
		return describe(single)
	}
	check(double.UnmarshalBinary(bytes))
	return describe(double)
}

func main() {
	output := json.NewEncoder(os.Stdout)
	if os.Args[1] == "write" {
		check(output.Encode(write(os.Args[2])))
	} else {
		check(output.Encode(read(os.Args[2])))
	}
}
