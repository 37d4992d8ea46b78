// Products over any axes, composed of views and matmul.
#pragma once

#include "core/tensor.h"

namespace ft {

// Sums over pairs of axes. The result has a's other axes, and then b's.
Tensor tensordot(const Tensor& a, const Tensor& b, const Dims& a_axes, const Dims& b_axes);
// The same over the last `count` axes of a and the first `count` of b.
Tensor tensordot_ends(const Tensor& a, const Tensor& b, int64_t count);
// NumPy's: over a's last axis and b's last but one, or its only one. A scalar just multiplies.
Tensor dot(const Tensor& a, const Tensor& b);
// Of the flattened tensors.
Tensor outer(const Tensor& a, const Tensor& b);
// Dot products along an axis. The other axes broadcast.
Tensor vecdot(const Tensor& a, const Tensor& b, int64_t axis);
// The sum of `diagonal` with the same arguments.
Tensor trace(const Tensor& x, int64_t offset, int64_t first_axis, int64_t second_axis);

}  // namespace ft
