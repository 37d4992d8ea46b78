// The windows of maximum pooling along one axis.
#pragma once

#include <algorithm>

#include "base/checked.h"
#include "base/simd.h"
#include "base/specs/windows.h"
#include "kernels/common/compact.h"

namespace ft::kernels::pooling {

// The taps of a window that fall on the input.
struct Span {
  size_t first;
  size_t count;
};

FT_COMPACT inline Span clipped_span(const PoolAxis& axis, size_t output) {
  int64_t first = static_cast<int64_t>(output) * axis.stride - axis.padding;
  const int64_t end = std::min(first + (axis.kernel - 1) * axis.dilation + 1, axis.inputs);
  // Dividing is slow, and seldom needed.
  const bool is_dilated = axis.dilation != 1;
  if (first < 0) first = is_dilated ? first + round_up(-first, axis.dilation) : 0;
  const int64_t extent = std::max<int64_t>(end - first, 0);
  return {static_cast<size_t>(first), static_cast<size_t>(is_dilated ? ceil_div(extent, axis.dilation) : extent)};
}

// A PoolAxis in the width of addresses.
struct Windows {
  FT_COMPACT explicit Windows(const PoolAxis& given)
      : axis(given),
        inputs(static_cast<size_t>(given.inputs)),
        outputs(static_cast<size_t>(given.outputs)),
        kernel(static_cast<size_t>(given.kernel)),
        stride(static_cast<size_t>(given.stride)),
        padding(static_cast<size_t>(given.padding)),
        dilation(static_cast<size_t>(given.dilation)),
        first_whole(ceil_div(padding, stride)),
        end_whole(static_cast<size_t>(ceil_div(
            std::max<int64_t>(given.inputs + given.padding - (given.kernel - 1) * given.dilation, 0), given.stride))) {}

  // Whether `count` windows from this one on touch no padding.
  bool are_whole(size_t output, size_t count) const { return output >= first_whole && output + count <= end_whole; }

  FT_INLINE Span span(size_t output) const {
    return are_whole(output, 1) ? Span{output * stride - padding, kernel} : clipped_span(axis, output);
  }

  // 2 wide, or 3 wide with a padding of 1, at a stride of 2: what nearly every network uses.
  bool halves() const { return stride == 2 && dilation == 1 && padding <= 1 && kernel == 2 + padding && inputs >= 8; }

  const PoolAxis& axis;
  size_t inputs;
  size_t outputs;
  size_t kernel;
  size_t stride;
  size_t padding;
  size_t dilation;
  size_t first_whole;
  size_t end_whole;
};

// The rows of x that one row of outputs comes from.
template <class T>
struct Band {
  const T* x;
  size_t rows;
  size_t row_step;
  size_t origin;     // Where x is in its plane.
  uint32_t* places;  // For that row of outputs, or null.
};

}  // namespace ft::kernels::pooling
