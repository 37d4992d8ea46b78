#include "backends/cpu/quantization.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/map.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "core/elements.h"
#include "kernels/quant/affine.h"

namespace ft::cpu {
namespace {

kernels::Span span_of(const Tensor& values) {
  constexpr size_t kMaxParts = 16;
  const size_t parts = std::clamp<size_t>(values.size() / kWorkPerTask, 1, kMaxParts);
  const size_t step = ceil_div(values.size(), parts);
  float ends[2 * kMaxParts];
  parallel_for(parts, [&](size_t part) {
    const auto [low, high] =
        kernels::span_of(values.data<float>() + part * step, std::min(step, values.size() - part * step));
    ends[2 * part] = low;
    ends[2 * part + 1] = high;
  });
  return kernels::span_of(ends, 2 * parts);
}

}  // namespace

kernels::Quantization quantization_of(const Tensor& scale, const Tensor& zero, DType integers) {
  return {scale ? static_cast<float>(item(scale).number()) : 1,
          (zero ? static_cast<int32_t>(item(zero).number()) : 0) + kernels::unsigned_shift(integers)};
}

void Cpu::run(const Quantize& primitive, const Quantize::Operands& operands, const Tensor& result) {
  const auto& [x, scale, zero] = operands;
  const Tensor values = primitive.is_dynamic ? dense(x, DType::kFloat32) : x;
  if (primitive.is_dynamic) {
    const kernels::Quantization chosen = kernels::dynamic_quantization(span_of(values));
    *scale.data<float>() = chosen.scale;
    *zero.data<uint8_t>() = static_cast<uint8_t>(chosen.zero);
  }
  const kernels::Affine affine{result.dtype(), quantization_of(scale, zero, result.dtype())};
  map(kernels::quantize_kernel(affine), result, {&values, 1}, 2);
}

void Cpu::run(const Dequantize&, const Dequantize::Operands& operands, const Tensor& result) {
  const auto& [x, scale, zero] = operands;
  const kernels::Affine affine{x.dtype(), quantization_of(scale, zero, x.dtype())};
  map(kernels::dequantize_kernel(affine), result, {&x, 1});
}

void Cpu::run(const CombineQuantized& primitive, const CombineQuantized::Operands& operands, const Tensor& result) {
  const auto& [a, a_scale, a_zero, b, b_scale, b_zero, scale, zero] = operands;
  const DType dtype = result.dtype();
  const kernels::Affine affine{dtype, quantization_of(scale, zero, dtype), quantization_of(a_scale, a_zero, dtype),
                               quantization_of(b_scale, b_zero, dtype)};
  map(kernels::combine_kernel(affine, primitive.multiplies), result, std::array{a, b}, 2);
}

}  // namespace ft::cpu
