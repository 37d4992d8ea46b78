#include "kernels/quant/quantize.h"

#include <algorithm>

#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Missing lanes are zero.
FT_INLINE f32x4 load_up_to(const float* values, size_t count) {
  if (count >= 4) [[likely]]
    return load<f32x4>(values);
  return f32x4{values[0], count > 1 ? values[1] : 0, count > 2 ? values[2] : 0, 0};
}

class Quantizer {
 public:
  explicit Quantizer(Quantization quantization)
      : inverse_(splat<f32x4>(1 / quantization.scale)),
        shift_(splat<f32x4>(kRounder + static_cast<float>(quantization.zero))) {}

  // Only the low byte of each lane counts. Never fused, so that every binary gets the same bytes.
  FT_INLINE u32x4 operator()(f32x4 x) const {
    return std::bit_cast<u32x4>(lesser(x * inverse_ + shift_, constant<kRounder + 255>()));
  }

 private:
  f32x4 inverse_;
  f32x4 shift_;
};

}  // namespace

Span span_of(const float* values, size_t count) {
  f32x4 low[2] = {};
  f32x4 high[2] = {};
  i32x4 faults{};
  const auto take = [&](size_t slot, f32x4 x) {
    low[slot] = lesser(low[slot], x);
    high[slot] = greater(high[slot], x);
    faults |= std::bit_cast<i32x4>(x - x);  // NaN unless x is finite.
  };
  size_t index = 0;
  for (; index + 8 <= count; index += 8) {
    FT_UNROLL for (size_t slot = 0; slot < 2; ++slot) take(slot, load<f32x4>(values + index + 4 * slot));
  }
  for (; index < count; index += 4) take(0, load_up_to(values + index, count - index));
  if (any(faults)) return {NAN, NAN};
  return {fold_lanes(lesser(low[0], low[1]), lesser<float>), fold_lanes(greater(high[0], high[1]), greater<float>)};
}

Quantization choose_quantization(Span span) {
  if (std::isnan(span.low)) return {NAN, 0};
  const float scale = std::max(span.high / 255 - span.low / 255, kSmallestScale);
  // The same arithmetic as Quantizer's, so that the lowest value cannot land below 0.
  return {scale, static_cast<int32_t>(std::nearbyint(-span.low * (1 / scale) + 0x1p-10F))};
}

void quantize_planes(uint32_t* words, const float* first_plane, size_t planes, size_t count,
                     Quantization quantization) {
  const Quantizer quantize(quantization);
  for (size_t index = 0; index < count; index += 4) {
    u32x4 joined{};
    FT_UNROLL for (size_t plane = 0; plane < 4; ++plane) {
      const f32x4 x = load_up_to(first_plane + std::min(plane, planes - 1) * count + index, count - index);
      joined = joined >> 8 | quantize(x) << 24;
    }
    if (index + 4 <= count) {
      store(words + index, joined);
    } else {
      for (size_t lane = 0; index + lane < count; ++lane) words[index + lane] = joined[lane];
    }
  }
}

}  // namespace ft::kernels
