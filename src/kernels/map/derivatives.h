#pragma once

#include "kernels/map/elementwise.h"

namespace ft::kernels {

// For an op in derivatives.def, the kernel that gives the gradient of one of its operands: from
// (g, v) if the op is unary, and from (g, a, b) if it is binary. `dtype` is float32, float64 or complex.
MapKernel derivative_kernel(ElementOp op, int operand, DType dtype);

}  // namespace ft::kernels
