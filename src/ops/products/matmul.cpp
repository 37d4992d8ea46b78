#include "ops/products/matmul.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

Dims batch_of(const Tensor& x) { return x.shape().sub(0, x.rank() - 2); }

// A complex matrix as a real one that is twice as wide.
Tensor as_real_columns(const Tensor& z) { return reshape(as_pairs(z), z.shape().with(z.rank() - 1, 2 * z.dim(-1))); }

// A real matrix times a complex one.
Tensor scaled_rows(const Tensor& x, const Tensor& z) {
  const Tensor product = matmul(x, as_real_columns(z));
  Dims shape = product.shape().with(product.rank() - 1, z.dim(-1));
  shape.push_back(2);
  return from_pairs(reshape(product, shape));
}

// Through real products, which read the larger operand as it lies.
Tensor multiply_complex(const Tensor& a, const Tensor& b) {
  const Scalar i(0, 1);
  if (!is_complex(a.dtype())) return scaled_rows(a, b);
  if (a.size() < b.size()) return add(scaled_rows(real(a), b), mul(scaled_rows(imag(a), b), i));
  // Each row of b meets a real part of a, and the same row times i meets the imaginary part.
  const Tensor doubled = stack(std::array{b, mul(b, i)}, -2);
  return scaled_rows(as_real_columns(a), reshape(doubled, b.shape().with(b.rank() - 2, 2 * b.dim(-2))));
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b, DType dtype, Out out) {
  require_numbers(dtype);
  if (is_complex(dtype)) return out.finish(multiply_complex(a, as_dtype(b, dtype)));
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
