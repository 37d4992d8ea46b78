#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/support.h"
#include "core/copy.h"
#include "kernels/gemm/integer.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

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
                           extent(a, -2),
                           extent(b, -1),
                           extent(a, -1),
                           {nullptr, a.dtype(), spacing(a, -2), spacing(a, -1)},
                           {nullptr, b.dtype(), spacing(b, -1), spacing(b, -2)},
                           nullptr,
                           static_cast<ptrdiff_t>(b.dim(-1))};
  Walk batches;
  for (int axis = -result.rank(); axis < -2; ++axis) {
    batches.push({extent(result, axis), {batch_step(result, axis), batch_step(a, axis), batch_step(b, axis)}});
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

DType working_dtype(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::kFloat:
    case Kind::kComplex:
    case Kind::kString: return lane_dtype(dtype);
    case Kind::kBool:
    case Kind::kInt:
    case Kind::kUint: return width_of(dtype) == 8 ? DType::kInt64 : DType::kInt32;
  }
}

}  // namespace

void Cpu::run(const Matmul&, const Matmul::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const DType dtype = result.dtype();
  const Tensor sums = target_for(result, working_dtype(dtype));
  multiply_batches(sums, prepare(operands[0], dtype, sums.dtype()), prepare(operands[1], dtype, sums.dtype()));
  ft::copy(result, sums);
}

}  // namespace ft::cpu
