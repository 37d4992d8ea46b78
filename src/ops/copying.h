// Copies of tensors, and reading and writing their elements.
#pragma once

#include <vector>

#include "ops/operand.h"

namespace ft {

// Always a new, contiguous tensor.
Tensor astype(const Tensor& x, DType dtype);
Tensor clone(const Tensor& x);
// `x` itself if it has that dtype, or else a conversion. Unlike `dense`, it is recorded for gradients.
Tensor as_dtype(const Tensor& x, DType dtype);
// Shares the storage of a tensor that is already contiguous and writable.
Tensor contiguous(const Tensor& x);

Scalar get_element(const Tensor& x, const Dims& index);
// The only element of a tensor of any rank.
Scalar item(const Tensor& x);

// Writes in place, broadcasting and converting the value.
void assign(const Tensor& target, const Operand& value);
// The same for the element, or the block of them, that a leading part of an index picks.
void assign_at(const Tensor& target, const Dims& index, const Operand& value);

// The total length of a string tensor's elements.
int64_t string_bytes(const Tensor& x);
// The bytes of a string tensor's elements end to end (uint8), and where each element ends (uint32).
std::vector<Tensor> join_strings(const Tensor& x);

}  // namespace ft
