// Ways for a graph's runner, which knows when each value dies, to spare allocations and copies.
#pragma once

#include "core/tensor.h"

namespace ft {

// Whether the result of an element-wise op on floats can go into `x`, if nothing reads that handle again. The other
// operand may be none.
bool can_overwrite(const Tensor& x, const Tensor& other);

// `x` with `tail` after it, as a read-only view. With a capacity, it is the start of new storage that has that length
// along the axis. With none, `x` must be such a view, whose room the caller knows to be unused, and it is not copied.
Tensor appended(const Tensor& x, const Tensor& tail, int64_t axis, int64_t capacity);

}  // namespace ft
