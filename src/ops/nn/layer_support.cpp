#include "ops/nn/layer_support.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"

namespace ft {

Tensor dense_input(const Tensor& x, DType dtype) {
  if (!x || (x.is_contiguous() && x.dtype() == dtype)) return x;
  require_reals(x.dtype());
  return astype(x, dtype);
}

void drop_unread(Tensor& x, int axis, PoolAxis& windows) {
  const PoolAxis& w = windows;
  // Along the last axis single elements are picked, which costs more than whole rows do.
  if (w.stride < (axis == -1 ? 4 : 2) * w.kernel || w.stride <= (w.kernel - 1) * w.dilation) return;
  const auto taps_before = [&](int64_t place) {
    return place / w.stride * w.kernel + std::min(ceil_div(place % w.stride, w.dilation), w.kernel);
  };
  const int64_t first = taps_before(w.padding);
  const int64_t end = std::min(taps_before(w.padding + w.inputs), w.outputs * w.kernel);
  if (end <= first || x.size() == 0) return;
  const Tensor places = from_host({end - first}, DType::kInt64, [&](void* table) {
    for (int64_t tap = first; tap < end; ++tap) {
      static_cast<int64_t*>(table)[tap - first] = tap / w.kernel * w.stride + tap % w.kernel * w.dilation - w.padding;
    }
  });
  x = take(x, {places}, axis);
  windows = {end - first, w.outputs, w.kernel, w.kernel, first, 1};
}

Tensor as_resized(const Tensor& values, DType input_dtype) {
  // The conversion clips what overshoots.
  if (input_dtype == DType::kUint8) return astype(unary(ElementOp::kRound, values), input_dtype);
  return as_dtype(values, float_dtype(input_dtype));
}

Dims per_axis(const Dims& values, int count, int64_t least, const char* name, int64_t most) {
  if (values.size() != 1 && values.size() != count)
    fail(ErrorCode::kArgument, "{} must be one integer or a list of {}, got {}", name, count, values);
  for (const int64_t value : values) {
    if (value < least || value > most)
      fail(ErrorCode::kArgument, "{} must be from {} to {}, got {}", name, least, most, value);
  }
  return values.size() == count ? values : Dims::filled(count, values[0]);
}

const char* spatial_axis_names(int count) {
  return count == 1 ? "length" : count == 2 ? "height, width" : "depth, height, width";
}

}  // namespace ft
