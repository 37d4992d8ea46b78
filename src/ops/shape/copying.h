// Copies of tensors, and writes into them.
#pragma once

#include "ops/common/operand.h"

namespace ft {

// Always a new, contiguous tensor.
Tensor astype(const Tensor& x, DType dtype);
Tensor clone(const Tensor& x);
// `x` itself if it has that dtype, or else a conversion. Unlike `dense`, it is recorded for gradients.
Tensor as_dtype(const Tensor& x, DType dtype);
// Shares the storage of a tensor that is already contiguous and writable.
Tensor contiguous(const Tensor& x);

// Writes in place, broadcasting and converting the value.
void assign(const Tensor& target, const Operand& value);
// The same for the element, or the block of them, that a leading part of an index picks.
void assign_at(const Tensor& target, const Dims& index, const Operand& value);

}  // namespace ft
