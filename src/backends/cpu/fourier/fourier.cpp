#include "backends/cpu/backend.h"
#include "backends/cpu/fourier/transform.h"

namespace ft::cpu {

void Cpu::run(const Fourier& primitive, const Fourier::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  FourierTransform transform(result.dtype(), static_cast<size_t>(primitive.length), primitive.is_real,
                             primitive.is_inverse ? Direction::kInverse : Direction::kForward, primitive.scale);
  transform.run(operands[0].data(), result.data(), result.size());
}

}  // namespace ft::cpu
