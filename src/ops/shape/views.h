// Ops that share their input's storage, and take constant time. Axes may be negative.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "core/tensor.h"

namespace ft {

// The view whose layout is `change` of x's. `change` must work for any strides and offset: the
// gradient is found by applying it to a row-major layout of x's shape.
Tensor view_of(const Tensor& x, FunctionRef<void(Layout&)> change);

// One size may be -1. Copies only if no strides can express the result.
Tensor reshape(const Tensor& x, const Dims& shape);
// Without axes, reverses them.
Tensor transpose(const Tensor& x, const std::optional<Dims>& axes = {});
Tensor swap_axes(const Tensor& x, int64_t first, int64_t second);
Tensor move_axes(const Tensor& x, const Dims& sources, const Dims& destinations);
// Without axes, drops all of size one.
Tensor squeeze(const Tensor& x, const std::optional<Dims>& axes);
Tensor expand_dims(const Tensor& x, const Dims& axes);
// Without axes, reverses all.
Tensor flip(const Tensor& x, const std::optional<Dims>& axes);
Tensor broadcast_to(const Tensor& x, const Dims& shape);
Tensor as_read_only(const Tensor& x);
// The offset counts from x's first element, and the view must stay within the storage.
Tensor as_strided(const Tensor& x, const Dims& shape, const Dims& strides, int64_t offset);
// The diagonal becomes the last axis.
Tensor diagonal(const Tensor& x, int64_t offset, int64_t first_axis, int64_t second_axis);
// Windows of `size` along an axis, `step` apart. A new last axis runs through each window.
Tensor unfold(const Tensor& x, int64_t axis, int64_t size, int64_t step);

// `count` entries of an axis from `start` on. The caller keeps them in range.
Tensor narrow(const Tensor& x, int axis, int64_t start, int64_t count);
// One entry of an axis, which is dropped.
Tensor select(const Tensor& x, int axis, int64_t index);

struct SliceItem {
  enum class Type : uint8_t { kIndex, kRange, kNewAxis, kEllipsis };
  Type type;
  std::optional<int64_t> start;  // Or the index.
  std::optional<int64_t> stop;
  int64_t step = 1;
};
Tensor slice(const Tensor& x, std::span<const SliceItem> items);

std::vector<Tensor> split_evenly(const Tensor& x, int64_t parts, int64_t axis);
std::vector<Tensor> split_at(const Tensor& x, std::span<const int64_t> boundaries, int64_t axis);
std::vector<Tensor> unstack(const Tensor& x, int64_t axis);

}  // namespace ft
