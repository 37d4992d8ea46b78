#include "ops/nn/rotary.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"

namespace ft {

Tensor rotary_embedding(const Tensor& x, int64_t offset, double base, bool is_interleaved,
                        std::optional<int64_t> depth) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs an input of [..., length, depth], got shape {}", x.shape());
  const int64_t turned = depth.value_or(x.dim(-1));
  if (turned < 0 || turned > x.dim(-1) || turned % 2 != 0)
    fail(ErrorCode::kShape, "needs an even depth within the last axis of shape {}, got {}", x.shape(), turned);
  if (!(base > 0)) fail(ErrorCode::kArgument, "base must be positive, got {}", base);
  const DType working = working_float(x.dtype());
  const Tensor angles = run(primitives::Angles{static_cast<double>(offset), base}, {},
                            Tensor::empty({x.size() == 0 ? 0 : x.dim(-2), turned / 2}, working));
  return as_dtype(
      run(primitives::Rotate{is_interleaved}, {x, unary(ElementOp::kCos, angles), unary(ElementOp::kSin, angles)},
          Tensor::empty(x.shape(), working)),
      float_dtype(x.dtype()));
}

}  // namespace ft
