#include "kernels/quant/words.h"

#include <algorithm>

#include "base/checked.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kWidth = panel_width(DType::kInt32);

template <int kFirst>
FT_INLINE i16x8 zip(u8x16 a, u8x16 b) {
  constexpr int kA = kFirst;
  constexpr int kB = kFirst + 16;
  return std::bit_cast<i16x8>(__builtin_shufflevector(a, b, kA, kB, kA + 1, kB + 1, kA + 2, kB + 2, kA + 3, kB + 3,
                                                      kA + 4, kB + 4, kA + 5, kB + 5, kA + 6, kB + 6, kA + 7, kB + 7));
}

FT_INLINE void store_zipped(uint32_t* words, i16x8 a, i16x8 b) {
  const auto [first, second] = join_halves<u32x4>(std::bit_cast<u16x8>(a), std::bit_cast<u16x8>(b));
  store(words, first);
  store(words + 4, second);
}

FT_INLINE i16x8 pair_sums(i8x16 bytes) {
  const auto pairs = std::bit_cast<i16x8>(bytes);
  return (pairs << 8 >> 8) + (pairs >> 8);
}

}  // namespace

void interleave_planes(uint32_t* words, const uint8_t* first_plane, ptrdiff_t step, size_t planes, size_t count) {
  const uint8_t* a = first_plane;
  const uint8_t* b = planes > 1 ? a + step : a;
  const uint8_t* c = planes > 2 ? b + step : a;
  const uint8_t* d = planes > 3 ? c + step : a;
  if (count < 16) {
    for (size_t at = 0; at < count; ++at) words[at] = a[at] | b[at] << 8 | c[at] << 16 | uint32_t{d[at]} << 24;
    return;
  }
  for (size_t done = 0; done < count; done += 16) {
    // The last vectors overlap those before them.
    const size_t at = std::min(done, count - 16);
    const u8x16 rows[] = {load<u8x16>(a + at), load<u8x16>(b + at), load<u8x16>(c + at), load<u8x16>(d + at)};
    store_zipped(words + at, zip<0>(rows[0], rows[1]), zip<0>(rows[2], rows[3]));
    store_zipped(words + at + 8, zip<8>(rows[0], rows[1]), zip<8>(rows[2], rows[3]));
  }
}

bool center_panel(const WeightPanel& panel, DType dtype, int32_t* zeros, int32_t* sums) {
  const int32_t shift = dtype == DType::kUint8 ? 128 : 0;
  const auto flips = splat<i8x16>(static_cast<int8_t>(shift));
  const auto padding = std::bit_cast<i8x16>(splat<u32x4>(~0U << panel.channels % 4 * 8));
  const size_t first_padded = panel.channels / 4 * panel.taps;
  const auto in_each_byte = [](i32x4 x) { return std::bit_cast<i8x16>((std::bit_cast<u32x4>(x) & 0xFF) * 0x01010101); };
  bool keeps_zeros = false;
  for (size_t column = 0; column < kWidth; column += 4) {
    const i32x4 zero = load<i32x4>(zeros + column) - shift;
    const i8x16 zero_bytes = in_each_byte(zero);
    i8x16 overflows{};
    i32x4 total{};
    for (size_t k = 0; k < panel.depth; ++k) {
      uint32_t* at = panel.words + k * kWidth + column;
      i8x16 bytes = load<i8x16>(at) ^ flips;
      // Weights that equal their zero cancel whatever pads the activations.
      if (k >= first_padded) bytes = (bytes & ~padding) | (zero_bytes & padding);
      const auto centered = std::bit_cast<i8x16>(std::bit_cast<u8x16>(bytes) - std::bit_cast<u8x16>(zero_bytes));
      overflows |= (bytes < zero_bytes) ^ (centered < 0);
      total += dot_halves(pair_sums(bytes), constant<int16_t{1}>());
      store(at, centered);
    }
    const i32x4 kept = zero & (std::bit_cast<i32x4>(overflows) != 0);
    store(zeros + column, kept);
    store(sums + column, total - zero * static_cast<int32_t>(4 * panel.depth));
    if (!any(kept)) continue;
    keeps_zeros = true;
    for (size_t k = 0; k < panel.depth; ++k) {
      uint32_t* at = panel.words + k * kWidth + column;
      store(at, load<u8x16>(at) + std::bit_cast<u8x16>(in_each_byte(kept)));
    }
  }
  return keeps_zeros;
}

bool has_least_pair(const uint32_t* words, size_t count) {
  i16x8 found{};
  for (size_t at = 0; at < count; at += 4) found |= load<i16x8>(words + at) == static_cast<int16_t>(0x8080);
  return any(found);
}

size_t split_large_pairs(const WeightPanel& panel, size_t column, Remainder* remainders) {
  size_t count = 0;
  for (size_t k = 0; kIsRelaxed && k < panel.depth; ++k) {
    uint32_t* at = panel.words + k * kWidth + column;
    const auto pairs = load<i16x8>(at);
    const i16x8 sums = pair_sums(std::bit_cast<i8x16>(pairs));
    // 128 * 255 fits 16 bits. So does either weight alone, and the second of a large pair becomes the remainder.
    const i16x8 is_large = (sums < 0 ? -sums : sums) > constant<int16_t{128}>();
    const bool has_remainder = any(is_large);
    if (remainders != nullptr && has_remainder) {
      const i16x8 seconds = pairs & is_large << 8;
      store(at, pairs ^ seconds);
      store(remainders[count].words, seconds);
      remainders[count].k = static_cast<uint32_t>(k);
    }
    count += has_remainder ? 1 : 0;
  }
  return count;
}

void decode_column(const Int8Weights& weights, size_t column, size_t channels, float scale, float* values) {
  const size_t taps = weights.depth / ceil_div<size_t>(channels, 4);
  const uint32_t* words = weights.panels + column / kWidth * kWidth * weights.depth + column % kWidth;
  const auto remainder = [&](size_t quad) {
    return weights.remainders == nullptr ? nullptr : weights.remainders + weights.remainders_before[quad];
  };
  const Remainder* next = remainder(column / 4);
  const Remainder* const end = remainder(column / 4 + 1);
  for (size_t channel = 0, k = 0; channel < channels; channel += 4) {
    for (size_t tap = 0; tap < taps; ++tap, ++k) {
      uint32_t word = words[k * kWidth];
      if (next != end && next->k == k) word |= next++->words[column % 4];
      const f32x4 quad = scale * convert<f32x4>(convert<i32x4>(std::bit_cast<Vector<int8_t, 4>>(word)));
      FT_UNROLL for (size_t i = 0; i < 4; ++i) {
        if (channel + i < channels) values[(channel + i) * taps + tap] = quad[i];
      }
    }
  }
}

}  // namespace ft::kernels
