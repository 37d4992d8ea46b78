// Gathering and scattering. Indices have any integer dtype and may be negative; one that is out of
// range is an INDEX error, found before anything is written. Without an axis, x counts as flattened.
#pragma once

#include <optional>

#include "ops/common/operand.h"

namespace ft {

// result[i, j, k] = x[i, indices[i, j, k], k], for axis 1. The other axes broadcast.
Tensor take_along_axis(const Tensor& x, Indices indices, std::optional<int64_t> axis);
// The entries of an axis, which the axes of `indices` replace.
Tensor take(const Tensor& x, Indices indices, std::optional<int64_t> axis);

// A copy of x with each value added where take_along_axis would read it, in row-major order.
// The dtype is that of x + values.
Tensor scatter_add(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis);
// For gradients: the same in place and unrecorded, into a float32 or float64 tensor that overlaps neither input.
void add_along_axis(const Tensor& target, const Tensor& indices, const Tensor& values, int axis);
// Like scatter_add, but adds where `take` would read.
Tensor index_add(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis);

// These write in place. Values are broadcast and converted; where an index repeats, the last wins.
void put_along_axis(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis);
void put(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis);

// Each row-major position as often as the integer there says, as a vector of uint32 or int32.
Tensor repeated_positions(const Tensor& counts, DType dtype = DType::kUint32);
// The same for the positions where x is not zero, once each.
Tensor true_positions(const Tensor& x, DType dtype = DType::kUint32);

// NumPy's x[mask] and x[mask] = values: a bool mask has the shape of x's leading axes.
Tensor masked_select(const Tensor& x, Indices mask);
void masked_assign(const Tensor& x, Indices mask, const Operand& values);
// A copy of x with `value` wherever the mask, which broadcasts to x's shape, is true.
Tensor masked_fill(const Tensor& x, Indices mask, const Operand& value);

// A new last axis of `classes` entries, with a one at each index and zeros elsewhere.
Tensor one_hot(const Tensor& indices, int64_t classes, DType dtype);

}  // namespace ft
