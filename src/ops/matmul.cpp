#include "ops/matmul.h"

#include "base/error.h"
#include "core/map.h"
#include "core/walk.h"
#include "kernels/gemm/integer.h"
#include "kernels/gemm/product.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

Dims batch_of(const Tensor& x) { return x.shape().sub(0, x.rank() - 2); }

// Kernels read 16-bit floats as they are, and need other dtypes converted first.
Tensor prepare(const Tensor& x, DType dtype, DType working) {
  if (!is_float(dtype)) return dense(x, working);
  return x.dtype() == working || (is_half(x.dtype()) && working == DType::kFloat32) ? x : copy_of(x, dtype);
}

ptrdiff_t batch_step(const Tensor& x, int axis_from_end) {
  return x.rank() + axis_from_end >= 0 && x.dim(axis_from_end) != 1 ? byte_step(x, x.rank() + axis_from_end) : 0;
}

kernels::Spacing spacing(const Tensor& x, int axis_from_end) {
  return {static_cast<ptrdiff_t>(x.strides()[x.rank() + axis_from_end])};
}

void multiply_batches(const Tensor& result, const Tensor& a, const Tensor& b) {
  kernels::Product product{result.dtype(),
                           static_cast<size_t>(a.dim(-2)),
                           static_cast<size_t>(b.dim(-1)),
                           static_cast<size_t>(a.dim(-1)),
                           {nullptr, a.dtype(), spacing(a, -2), spacing(a, -1)},
                           {nullptr, b.dtype(), spacing(b, -1), spacing(b, -2)},
                           nullptr,
                           static_cast<ptrdiff_t>(b.dim(-1))};
  Walk batches;
  for (int axis = -result.rank(); axis < -2; ++axis) {
    batches.push(
        {static_cast<size_t>(result.dim(axis)), {batch_step(result, axis), batch_step(a, axis), batch_step(b, axis)}});
  }
  // Matrices that share `b` and follow one another evenly are one tall matrix.
  if (batches.rank() > 0) {
    const Walk::Axis& last = batches[batches.rank() - 1];
    if (last.steps[2] == 0 && last.steps[1] == advance(product.rows, byte_step(a, a.rank() - 2))) {
      product.rows *= batches.take_innermost().size;
    }
  }
  kernels::for_each_product(
      batches.count(), kernels::product_work(product.rows, product.columns, product.depth), [&](size_t index) {
        const Walk::Offsets offsets = batches.offsets(index);
        kernels::Product each = product;
        each.c = result.data() + offsets[0];
        each.a.data = a.data() + offsets[1];
        each.b.data = b.data() + offsets[2];
        if (is_float(each.dtype)) return kernels::multiply(each);
        kernels::multiply_integers(each.dtype, each.c, each.a.data, each.b.data, each.rows, each.columns, each.depth);
      });
}

Tensor multiply_matrices(const Tensor& a, const Tensor& b, DType dtype, Out out) {
  require_numbers(dtype);
  Dims shape = broadcast_shapes(batch_of(a), batch_of(b));
  shape.append({a.dim(-2), b.dim(-1)});
  const DType working = is_float(dtype) ? working_float(dtype) : width_of(dtype) == 8 ? DType::kInt64 : DType::kInt32;
  Tensor result = (working == dtype ? out : Out()).dense_target(shape, working, {&a, &b});
  if (result.size() != 0) multiply_batches(result, prepare(a, dtype, working), prepare(b, dtype, working));
  return out.finish(record("matmul", dense(result, dtype), {a, b}));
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
