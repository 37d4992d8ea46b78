#include "kernels/quant/quantize.h"

#include <algorithm>

#include "base/checked.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Keeps the reciprocal of a scale finite.
constexpr float kSmallestScale = 0x1p-120F;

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

Quantization choose_quantization(const float* values, size_t count) {
  const Span span = span_of(values, count);
  if (std::isnan(span.low)) return {NAN, 0};
  const float scale = std::max(span.high / 255 - span.low / 255, kSmallestScale);
  // The same arithmetic as Quantizer's, so that the lowest value cannot land below 0.
  return {scale, static_cast<int32_t>(std::nearbyint(-span.low * (1 / scale) + 0x1p-10F))};
}

void quantize_run(uint32_t* words, const float* values, size_t count, Quantization quantization) {
  const Quantizer quantize(quantization);
  size_t index = 0;
  for (; index + 16 <= count; index += 16, words += 4) {
    i32x4 quads[4];
    FT_UNROLL for (size_t i = 0; i < 4; ++i) {
      quads[i] = std::bit_cast<i32x4>(quantize(load<f32x4>(values + index + 4 * i))) & constant<0xFF>();
    }
    store(words, narrow_to_bytes(quads[0], quads[1], quads[2], quads[3]));
  }
  for (; index < count; index += 4)
    store_low_bytes(words++, std::bit_cast<i32x4>(quantize(load_up_to(values + index, count - index))));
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

WeightScale quantize_weights(uint32_t* words, const float* values, size_t channels, size_t taps, bool has_small_pairs) {
  const Span span = span_of(values, channels * taps);
  if (std::isnan(span.low)) return {NAN, 0};
  WeightScale result{std::max(std::max(span.high, -span.low) / 127, kSmallestScale), 0};
  for (size_t channel = 1; has_small_pairs && channel < channels; channel += 2) {
    for (size_t at = channel * taps; at < (channel + 1) * taps; ++at) {
      // Rounding the two can add 1.
      result.scale = greater(result.scale, std::abs(values[at - taps] / 2 + values[at] / 2) * (1.0F / 63));
    }
  }
  const float inverse = 1 / result.scale;
  std::fill_n(words, ceil_div<size_t>(channels, 4) * taps, 0);
  auto* bytes = reinterpret_cast<int8_t*>(words);
  for (size_t channel = 0; channel < channels; ++channel) {
    for (size_t tap = 0; tap < taps; ++tap) {
      const auto byte = static_cast<int8_t>(std::bit_cast<int32_t>(*values++ * inverse + kRounder));
      bytes[(channel / 4 * taps + tap) * 4 + channel % 4] = byte;
      result.sum += byte;
    }
  }
  return result;
}

}  // namespace ft::kernels
