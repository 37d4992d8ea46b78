#pragma once

#include <span>
#include <string_view>

#include "core/tensor.h"

namespace ft {

// NumPy's notation, lowered to views, sums and matmul. The result is always a new tensor, in the
// dtype that the operands promote to.
Tensor einsum(std::string_view spec, std::span<const Tensor> operands);

}  // namespace ft
