// A primitive is a struct of attributes, whose `Operands` says how many tensors it takes. The op has checked them and
// has allocated the result. Unless the primitive's comment says otherwise:
// - the result is contiguous, overlaps no operand, and may be empty;
// - operands may have any layout, and any dtype that converts to the result's;
// - axes are not negative.
#pragma once

#include <array>
#include <span>

#include "core/tensor.h"

namespace ft::primitives {

template <size_t kCount>
using Tensors = std::array<Tensor, kCount>;
using TensorList = std::span<const Tensor>;

}  // namespace ft::primitives
