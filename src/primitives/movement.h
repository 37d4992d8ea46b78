// Primitives that move elements, or only say where they are.
#pragma once

#include "primitives/operands.h"

namespace ft::primitives {

// The same values, perhaps in another dtype. A second operand ties the result to its history, and gets zeros.
struct Copy {
  using Operands = Tensors<2>;
};

struct Reshape {
  using Operands = Tensors<1>;
};

// A view of complex numbers as pairs of floats along a last axis, or of those as complex numbers.
struct Reinterpret {
  using Operands = Tensors<1>;
};

// The strides and offset that the view would have over a row-major operand.
struct View {
  using Operands = Tensors<1>;
  Dims strides;
  int64_t offset;
};

// A view of the operand's storage, whatever the operand's own layout.
struct AsStrided {
  using Operands = Tensors<1>;
  Dims strides;
  int64_t offset;
};

struct Concat {
  using Operands = TensorList;
  int axis;
};

// The next three take indices into one axis of a table. They have its rank and any integer dtype, and broadcast off
// that axis. A negative one counts from the end; one that is out of range is an INDEX error, and nothing is written.

// result[i, j, k] = table[i, indices[i, j, k], k], for axis 1.
struct Gather {
  using Operands = Tensors<2>;  // table, indices
  int axis;
};

// The table, with each term added where Gather would read it, in row-major order. The result may be the table itself.
struct ScatterAdd {
  using Operands = Tensors<3>;  // table, indices, terms of the result's dtype
  int axis;
};

// Writes where Gather would read, in the result, which is a table of any layout. Where an index repeats, the last wins.
struct Scatter {
  using Operands = Tensors<2>;  // indices, values of the result's dtype
  int axis;
};

// Zeros, in a result that is new.
struct Clear {
  using Operands = Tensors<0>;
};

}  // namespace ft::primitives
