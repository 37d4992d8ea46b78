// Views and scratch tensors, for code that lies below the ops.
#pragma once

#include "core/tensor.h"

namespace ft::cpu {

// A view, or a view of a copy if no strides can express the shape.
Tensor reshaped(const Tensor& x, const Dims& shape);
Tensor with_axes_swapped(const Tensor& x, int first, int second);
// `count` entries of an axis from `start` on.
Tensor narrowed(const Tensor& x, int axis, int64_t start, int64_t count);

// Where a kernel that writes dense elements of `dtype` should put a result: in it if that fits, or else in a new
// tensor. End with copy(result, that), which is free in the first case.
Tensor target_for(const Tensor& result, DType dtype);

// Zeros a contiguous tensor of numbers, or a new one of strings.
void clear(const Tensor& x);

inline void* data_or_null(const Tensor& x) { return x ? x.data() : nullptr; }
inline size_t byte_count(const Tensor& x) { return x ? x.size() * width_of(x.dtype()) : 0; }
// The size of an axis, which a negative number counts from the end.
inline size_t extent(const Tensor& x, int axis) { return static_cast<size_t>(x.dim(axis)); }

}  // namespace ft::cpu
