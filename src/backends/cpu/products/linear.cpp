#include "backends/cpu/backend.h"
#include "backends/cpu/products/layer.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/packed.h"
#include "core/copy.h"

namespace ft::cpu {

void Cpu::run(const Linear& primitive, const Linear::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const auto& [x, weight, bias, residual] = operands;
  const DType working = lane_dtype(result.dtype());
  const Tensor sums = target_for(result, working);
  const LayerEpilogue epilogue(operands, primitive.activation, LayerEpilogue::Bias::kPerColumn, sums);
  const Tensor rows =
      reshaped(readable_as(x, working), {static_cast<int64_t>(result.size()) / result.dim(-1), x.dim(-1)});
  const PackedWeight* packed = PackedWeight::of(primitive.packed);
  if (packed != nullptr && packed->serves(working) && x.dim(-1) > 0) {
    packed->multiply(sums, rows, epilogue.get());
  } else {
    multiply_rows(sums, rows, factor_of(readable_as(packed != nullptr ? packed->unpacked() : weight, working)),
                  epilogue.get());
  }
  ft::copy(result, sums);
}

}  // namespace ft::cpu
