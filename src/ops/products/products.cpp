#include "ops/products/products.h"

#include "base/error.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/products/einsum.h"
#include "ops/products/matmul.h"
#include "ops/shape/views.h"

namespace ft {

Tensor tensordot(const Tensor& a, const Tensor& b, const Dims& a_axes, const Dims& b_axes) {
  const int count = a_axes.size();
  const int kept = a.rank() - count;
  Dims last_axes;
  while (last_axes.size() < count) last_axes.push_back(kept + last_axes.size());
  const Tensor left = move_axes(a, a_axes, last_axes);
  const Tensor right = move_axes(b, b_axes, Dims::iota(b_axes.size()));
  const Dims summed = right.shape().sub(0, b_axes.size());
  if (left.shape().sub(kept, a.rank()) != summed) {
    fail(ErrorCode::kShape, "axes {} of shape {} do not match axes {} of shape {}", a_axes, a.shape(), b_axes,
         b.shape());
  }
  Dims shape = left.shape().sub(0, kept);
  const Dims columns = right.shape().sub(count, b.rank());
  const Tensor product =
      matmul(reshape(left, {shape.product(), summed.product()}), reshape(right, {summed.product(), columns.product()}));
  shape.append(columns);
  return reshape(product, shape);
}

Tensor tensordot_ends(const Tensor& a, const Tensor& b, int64_t count) {
  if (count < 0 || count > a.rank() || count > b.rank()) {
    fail(ErrorCode::kShape, "cannot sum over {} axes of shapes {} and {}", count, a.shape(), b.shape());
  }
  const auto summed = static_cast<int>(count);
  return tensordot(a, b, Dims::iota(a.rank()).sub(a.rank() - summed, a.rank()), Dims::iota(summed));
}

Tensor dot(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return mul(a, b);
  return tensordot(a, b, {-1}, {b.rank() == 1 ? 0 : -2});
}

Tensor outer(const Tensor& a, const Tensor& b) { return mul(reshape(a, {-1, 1}), reshape(b, {-1})); }

Tensor vecdot(const Tensor& a, const Tensor& b, int64_t axis) {
  const std::array rows{move_axes(conj(a), {axis}, {-1}), move_axes(b, {axis}, {-1})};
  if (rows[0].dim(-1) != rows[1].dim(-1)) {
    fail(ErrorCode::kShape, "shapes {} and {} must be equal on axis {}", a.shape(), b.shape(), axis);
  }
  return einsum("...i,...i", rows);
}

Tensor trace(const Tensor& x, int64_t offset, int64_t first_axis, int64_t second_axis) {
  return sum(diagonal(x, offset, first_axis, second_axis), Dims{-1});
}

}  // namespace ft
