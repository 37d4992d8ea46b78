#include "ops/math/fourier.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/nn/layer_support.h"

namespace ft {

Tensor fourier(const Tensor& x, bool is_inverse) {
  if (x.rank() < 2 || x.dim(-1) != 2) fail(ErrorCode::kShape, "needs shape [..., length, 2], got {}", x.shape());
  const Tensor input = dense_input(x, working_float(x.dtype()));
  return run(primitives::Fourier{is_inverse}, {input}, Tensor::empty(x.shape(), input.dtype()));
}

}  // namespace ft
