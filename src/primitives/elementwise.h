// Operands of these broadcast to the result, which may have any layout and may overlap them.
#pragma once

#include "base/specs/element_op.h"
#include "primitives/operands.h"

namespace ft::primitives {

// A row of elementwise.def, on operands that are taken as `dtype`.
struct Map {
  using Operands = TensorList;
  ElementOp op;
  DType dtype;
  ElementParameters parameters;
};

// condition ? a : b.
struct Select {
  using Operands = Tensors<3>;
};

// A row of derivatives.def: the gradient of one operand of a Map. From (g, v), or from (g, a, b).
struct Derivative {
  using Operands = TensorList;
  ElementOp op;
  int operand;
  ElementParameters parameters;
};

}  // namespace ft::primitives
