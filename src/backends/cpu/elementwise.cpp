#include "backends/cpu/elementwise.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/map.h"
#include "backends/cpu/drivers/program.h"
#include "kernels/map/complex.h"
#include "kernels/map/derivatives.h"

namespace ft::cpu {
namespace {

// The time of a derivative, in additions.
constexpr size_t kDerivativeWork = 2;

size_t work_of(ElementOp op) { return info(op).has(traits::kCostly) ? kCostlyWork : 1; }

}  // namespace

void compute_wide(ElementOp op, const Tensor& result, std::initializer_list<Tensor> operands) {
  map(kernels::element_kernel(op, DType::kFloat64), result, operands, work_of(op));
}

void Cpu::run(const Map& primitive, const TensorList& operands, const Tensor& result) {
  kernels::MapKernel kernel =
      (is_complex(primitive.dtype) ? kernels::complex_kernel : kernels::element_kernel)(primitive.op, primitive.dtype);
  kernel.parameters = primitive.parameters.data();
  map(kernel, result, operands, work_of(primitive.op));
}

void Cpu::run(const Select&, const Select::Operands& operands, const Tensor& result) {
  map(kernels::select_kernel(result.dtype()), result, operands);
}

void Cpu::run(const Fused& primitive, const TensorList& operands, const Tensor& result) {
  // A read and a write.
  if (primitive.steps.size() == 2) return copy_tiled(result, operands[1]);
  Tensor safe[Fused::kMaxOperands] = {result};
  prepare_inputs(result, operands.subspan(1), safe + 1);
  Program(primitive, {safe, operands.size()}).run();
}

void Cpu::run(const Derivative& primitive, const TensorList& operands, const Tensor& result) {
  kernels::MapKernel kernel = kernels::derivative_kernel(primitive.op, primitive.operand, result.dtype());
  kernel.parameters = primitive.parameters.data();
  map(kernel, result, operands, std::max(work_of(primitive.op), kDerivativeWork));
}

}  // namespace ft::cpu
