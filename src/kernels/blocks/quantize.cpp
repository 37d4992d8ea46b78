// Floats to the blocks of int8 and int4.
#include "kernels/quant/quantize.h"

#include <algorithm>

#include "kernels/blocks/matrix.h"
#include "kernels/common/half.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Calls use(vectors, index) for each 16 values of a block, of which `count` exist and the others are zeros.
template <class Use>
FT_INLINE void for_each_unit(const float* values, size_t count, size_t size, Use use) {
  for (size_t index = 0; index < size; index += kLeastBlock) {
    std::array<f32x4, 4> unit{};
    if (index + kLeastBlock <= count) {
      FT_UNROLL for (size_t i = 0; i < 4; ++i) unit[i] = load<f32x4>(values + index + 4 * i);
    } else if (index < count) {
      std::memcpy(unit.data(), values + index, (count - index) * sizeof(float));
    }
    use(unit, index);
  }
}

FT_INLINE i32x4 integers_of(f32x4 rounded) { return std::bit_cast<i32x4>(rounded) & constant<0xFF>(); }

void quantize_int8(uint8_t* block, const float* values, size_t count, size_t size, Span span) {
  // 127 times a larger one could overflow.
  constexpr float kLargestScale = 2.6793e36F;
  const float scale = std::clamp(std::max(span.high, -span.low) / 127, kSmallestScale, kLargestScale);
  store(block, scale);
  const auto inverse = splat<f32x4>(1 / scale);
  const auto code = [&](f32x4 x) { return integers_of(x * inverse + constant<kRounder>()); };
  for_each_unit(values, count, size, [&](const std::array<f32x4, 4>& x, size_t index) {
    store(block + sizeof scale + index, narrow_to_bytes(code(x[0]), code(x[1]), code(x[2]), code(x[3])));
  });
}

// From -8 to 7, plus kRounder.
FT_INLINE f32x4 level_of(f32x4 x, f32x4 inverse) {
  return lesser(greater(x * inverse, constant<-8.0F>()), constant<7.0F>()) + constant<kRounder>();
}

// The sign of the scale puts the largest value at the end that has the extra level. Of the scales that put it near -8,
// this takes the one with the least squared error.
f32x4 best_scale(const float* values, size_t count, Span span) {
  const float largest = -span.low > span.high ? span.low : span.high;
  // So that the other end, too, is within half a step of a level.
  const float least = std::max(std::min(-span.low, span.high) / 7.46F, kSmallestScale);
  const f32x4 sizes = greater(std::abs(largest) / f32x4{8, 7.6F, 8.4F, 7.2F}, splat<f32x4>(least));
  const f32x4 scales = Bfloat16::widen(Bfloat16::narrow(largest > 0 ? -sizes : sizes));
  const f32x4 inverses = 1 / scales;
  f32x4 errors{};
  for (size_t index = 0; index < count; ++index) {
    const auto x = splat<f32x4>(values[index]);
    const f32x4 error = x * inverses - (level_of(x, inverses) - constant<kRounder>());
    errors += error * error;
  }
  const f32x4 ratios = scales / scales[0];
  errors *= ratios * ratios;
  size_t best = 0;
  for (size_t lane = 1; lane < 4; ++lane) best = errors[lane] < errors[best] ? lane : best;
  return splat<f32x4>(scales[best]);
}

void quantize_int4(uint8_t* block, const float* values, size_t count, size_t size, Span span) {
  const f32x4 scale = best_scale(values, count, span);
  store(block, static_cast<uint16_t>(std::bit_cast<u32x4>(scale)[0] >> 16));
  const f32x4 inverse = 1 / scale;
  const auto code = [&](f32x4 x) { return integers_of(level_of(x, inverse) + constant<8.0F>()); };
  for_each_unit(values, count, size, [&](const std::array<f32x4, 4>& x, size_t index) {
    const auto pairs = std::bit_cast<u16x8>(narrow_to_bytes(code(x[0]), code(x[1]), code(x[2]), code(x[3])));
    store(block + 2 + index / 2, convert<Vector<uint8_t, 8>>(pairs | pairs >> 4));
  });
}

}  // namespace

bool quantize_row(const BlockRow& row, const float* values, uint8_t* blocks) {
  for (size_t first = 0; first < row.length; first += row.block_size, blocks += row.block_bytes()) {
    const size_t count = std::min(row.block_size, row.length - first);
    const Span span = span_of(values + first, count);
    if (std::isnan(span.low)) return false;
    (row.encoding == Encoding::kInt8 ? quantize_int8 : quantize_int4)(blocks, values + first, count, row.block_size,
                                                                      span);
  }
  return true;
}

}  // namespace ft::kernels
