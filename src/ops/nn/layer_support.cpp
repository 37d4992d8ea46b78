#include "ops/nn/layer_support.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"

namespace ft {

Tensor dense_input(const Tensor& x, DType dtype) {
  if (!x || (x.is_contiguous() && x.dtype() == dtype)) return x;
  require_reals(x.dtype());
  return astype(x, dtype);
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
