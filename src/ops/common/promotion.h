// The rules that decide the dtype of what an op gives.
#pragma once

#include <span>

#include "ops/common/operand.h"

namespace ft {

// A result may be stored in a dtype of its own rank or a higher one.
int kind_rank(DType dtype);

// The dtype that both convert to, or a DTYPE error.
DType promote(DType a, DType b);
DType promote(const Operand& a, const Operand& b);
// For one tensor or more.
DType promote(std::span<const Tensor> tensors);

// A tensor as it is. Scalars get the dtype that they promote to with `peer`, if there is one and it holds numbers.
// Booleans stay bool, since they may be a mask.
Tensor tensor_beside(const Operand& operand, const Tensor* peer);

// The dtype to compare them in. Where an integer meets a float, it is wide enough to round neither.
DType promote_to_compare(const Operand& a, const Operand& b);

// Bool and integers become float32; a complex number or a string is a DTYPE error.
DType float_dtype(DType dtype);
// The same, but float64 for the integers that float32 would merge with their neighbours.
DType precise_float(DType dtype);
// The dtype of a sum or a product.
DType sum_dtype(DType dtype);
// The dtype that float arithmetic on `dtype` runs in: float64 for itself, and else float32.
DType working_float(DType dtype);

void require_numbers(DType dtype);
// Numbers that are not complex.
void require_reals(DType dtype);
// Reals or strings.
void require_ordered(DType dtype);
// `what` names the argument in the message.
void require_floats(DType dtype, const char* what);

}  // namespace ft
