#include "kernels/nn/rotary.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "core/copy.h"

namespace ft::cpu {

void Cpu::run(const Angles& primitive, const Angles::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const auto widened = [](const Tensor& x) { return x ? dense(x, DType::kFloat64) : x; };
  const Tensor positions = widened(operands[0]);
  const Tensor frequencies = widened(operands[1]);
  kernels::rotary_angles(
      result.dtype(), result.data(),
      {extent(result, 0), extent(result, 1), primitive.first_position, static_cast<double*>(data_or_null(positions)),
       static_cast<double*>(data_or_null(frequencies)), primitive.base});
}

void Cpu::run(const Rotate& primitive, const Rotate::Operands& operands, const Tensor& result) {
  const auto& [x, cosines, sines] = operands;
  if (result.size() == 0) return;
  ft::copy(result, x);
  const size_t features = extent(x, -1);
  kernels::rotate({result.dtype(), primitive.is_interleaved, result.size() / features, features, extent(sines, 0),
                   extent(sines, 1), result.data(), cosines.data(), sines.data()});
}

}  // namespace ft::cpu
