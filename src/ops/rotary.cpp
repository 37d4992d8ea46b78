#include "ops/rotary.h"

#include "base/error.h"
#include "core/map.h"
#include "kernels/rotary.h"
#include "ops/copying.h"
#include "ops/elementwise.h"
#include "ops/record.h"

namespace ft {

Tensor rotate(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool is_interleaved) {
  Tensor result = copy_of(x, sines.dtype());
  if (result.size() != 0) {
    const auto features = static_cast<size_t>(x.dim(-1));
    kernels::rotate({result.dtype(), is_interleaved, result.size() / features, features,
                     static_cast<size_t>(sines.dim(0)), static_cast<size_t>(sines.dim(1)), result.data(),
                     cosines.data(), sines.data()});
  }
  return record("rotate", std::move(result), {x, cosines, sines}, {is_interleaved ? 1.0 : 0.0});
}

Tensor rotary_embedding(const Tensor& x, int64_t offset, double base, bool is_interleaved,
                        std::optional<int64_t> depth) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs an input of [..., length, depth], got shape {}", x.shape());
  const int64_t turned = depth.value_or(x.dim(-1));
  if (turned < 0 || turned > x.dim(-1) || turned % 2 != 0)
    fail(ErrorCode::kShape, "needs an even depth within the last axis of shape {}, got {}", x.shape(), turned);
  if (!(base > 0)) fail(ErrorCode::kArgument, "base must be positive, got {}", base);
  const Tensor angles = Tensor::empty({x.size() == 0 ? 0 : x.dim(-2), turned / 2}, working_float(x.dtype()));
  if (angles.size() != 0) {
    kernels::rotary_angles(angles.dtype(), angles.data(), static_cast<size_t>(angles.dim(0)),
                           static_cast<size_t>(angles.dim(1)), static_cast<double>(offset), base);
  }
  return as_dtype(rotate(x, unary(ElementOp::kCos, angles), unary(ElementOp::kSin, angles), is_interleaved),
                  float_dtype(x.dtype()));
}

}  // namespace ft
