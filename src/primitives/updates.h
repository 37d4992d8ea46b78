// An optimiser's step. It updates the result, a parameter of any layout, and the moments in place. Those are
// contiguous, and have the dtype of the parameter's lanes.
#pragma once

#include "base/specs/steps.h"
#include "primitives/operands.h"

namespace ft::primitives {

struct Sgd {
  using Operands = Tensors<2>;  // gradient, velocity or none
  SgdStep step;
};

struct Adam {
  using Operands = Tensors<3>;  // gradient, mean, mean of squares
  AdamStep step;
};

}  // namespace ft::primitives
