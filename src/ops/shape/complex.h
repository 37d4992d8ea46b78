// Between complex tensors and the floats that they are made of.
#pragma once

#include "ops/common/operand.h"

namespace ft {

// A view of a complex tensor as [..., 2] floats.
Tensor as_pairs(const Tensor& z);
// The reverse. Copies only if no strides can express the result.
Tensor from_pairs(const Tensor& x);

// Views. A real tensor is its own real part, and its imaginary part is new zeros.
Tensor real(const Tensor& x);
Tensor imag(const Tensor& x);
// The parts are real, and broadcast.
Tensor complex(const Operand& re, const Operand& im);

}  // namespace ft
