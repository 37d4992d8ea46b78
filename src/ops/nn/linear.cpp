#include "ops/nn/linear.h"

#include "base/error.h"
#include "ops/common/run.h"

namespace ft {
Tensor linear(const Tensor& x, const LayerWeight& weight, const Fusion& fusion) {
  const Dims sizes = weight.shape();
  if (sizes.size() != 2) fail(ErrorCode::kShape, "the weight must have shape [out, in], got {}", sizes);
  if (x.rank() == 0 || x.dim(-1) != sizes[1]) {
    fail(ErrorCode::kShape, "a weight of shape {} needs an input whose last axis is {}, got shape {}", sizes, sizes[1],
         x.shape());
  }
  const Dims shape = x.shape().with(x.rank() - 1, sizes[0]);
  const DType dtype = fusion.check(x, weight, sizes[0], shape);
  if (fusion.needs_separate_steps(x, weight)) return fusion.finish_separately(linear(x, weight, fusion.bias_only()));
  return run(primitives::Linear{weight.packed, fusion.find_activation()},
             {x, weight.plain, fusion.bias, fusion.residual}, Tensor::empty(shape, dtype));
}

}  // namespace ft
