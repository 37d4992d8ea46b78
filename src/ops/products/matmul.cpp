#include "ops/products/matmul.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

Dims batch_of(const Tensor& x) { return x.shape().sub(0, x.rank() - 2); }

// From the real products of the parts. A real operand needs only two.
Tensor multiply_complex(const Tensor& a, const Tensor& b, DType dtype) {
  const auto product = [&](Tensor (*left)(const Tensor&), Tensor (*right)(const Tensor&)) {
    return matmul(as_dtype(left(a), real_dtype(dtype)), right(b));
  };
  const Tensor re = product(real, real);
  if (!is_complex(a.dtype())) return complex(re, product(real, imag));
  if (!is_complex(b.dtype())) return complex(re, product(imag, real));
  return complex(sub(re, product(imag, imag)), add(product(real, imag), product(imag, real)));
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b, DType dtype, Out out) {
  require_numbers(dtype);
  if (is_complex(dtype)) return out.finish(multiply_complex(a, b, dtype));
  Dims shape = broadcast_shapes(batch_of(a), batch_of(b));
  shape.append({a.dim(-2), b.dim(-1)});
  return out.finish(run(primitives::Matmul{}, {a, b}, out.dense_target(shape, dtype, {&a, &b})));
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, Out out) {
  if (a.rank() == 0 || b.rank() == 0) {
    fail(ErrorCode::kShape, "needs at least one axis on each side, got shapes {} and {}; use mul() to scale", a.shape(),
         b.shape());
  }
  const int64_t depth = b.dim(b.rank() == 1 ? 0 : -2);
  if (a.dim(-1) != depth) {
    fail(ErrorCode::kShape, "cannot multiply shapes {} and {}: the inner sizes {} and {} differ", a.shape(), b.shape(),
         a.dim(-1), depth);
  }
  const DType dtype = out.widened(promote(a.dtype(), b.dtype()));
  if (a.rank() > 1 && b.rank() > 1) return multiply_matrices(a, b, dtype, out);
  const Tensor product =
      multiply_matrices(a.rank() == 1 ? expand_dims(a, {0}) : a, b.rank() == 1 ? expand_dims(b, {1}) : b, dtype, {});
  Dims added;
  if (a.rank() == 1) added.push_back(-2);
  if (b.rank() == 1) added.push_back(-1);
  return out.finish(squeeze(product, added));
}

}  // namespace ft
