#include "ops/math/fourier.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/nn/layer_support.h"
#include "ops/shape/complex.h"

namespace ft {

Tensor fourier(const Tensor& x, const primitives::Fourier& transform) {
  const auto [length, is_real, is_inverse, scale] = transform;
  const Dims signal = is_real ? Dims{length} : Dims{length, 2};
  const Dims spectrum{is_real ? length / 2 + 1 : length, 2};
  const Dims& given = is_inverse ? spectrum : signal;
  const int batch_rank = x.rank() - given.size();
  if (length < 1 || batch_rank < 0 || x.shape().sub(batch_rank, x.rank()) != given) {
    fail(ErrorCode::kShape, "needs a shape that ends in {}, got {}", given, x.shape());
  }
  Dims shape = x.shape().sub(0, batch_rank);
  shape.append(is_inverse ? signal : spectrum);
  const Tensor input = dense_input(x, working_float(x.dtype()));
  return run(transform, {input}, Tensor::empty(shape, input.dtype()));
}

Tensor complex_fourier(const Tensor& x, int64_t length, bool is_real, bool is_inverse, double scale) {
  const Tensor result = fourier(is_real && !is_inverse ? x : as_pairs(x), {length, is_real, is_inverse, scale});
  return is_real && is_inverse ? result : from_pairs(result);
}

}  // namespace ft
