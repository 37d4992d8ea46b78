#include "kernels/quant/int8.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "kernels/gemm/product.h"
#include "kernels/gemm/tile.h"
#include "kernels/quant/dot.h"
#include "kernels/quant/runs.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kWidth = kInt8PanelWidth;
constexpr size_t kBlockWords = 96 << 10;
constexpr size_t kRowPanels = 4;

// kUnsigned stands for kSigned too, which differs only in how strips are prepared.
template <Dot kDot, size_t kRows, size_t kPanels>
[[gnu::noinline]] size_t multiply_tiles(const Strip& strip, size_t column, size_t last) {
  constexpr size_t kVectors = 2 * kPanels;
  // A tile's panels are far apart, so that each walks a long run of memory, which the hardware prefetches.
  const size_t gap = kPanels == 1 ? last - column : (last - column) / (kPanels * kWidth) * kWidth;
  const size_t end = column + gap;
  const size_t panel_stride = strip.depth * gap;
  StripCursor<int32_t, kRows>(strip.words).template prime<i32x4>();
  const i16x8 ones = constant<int16_t{1}>();
  for (; column < end; column += kWidth) {
    StripCursor<int32_t, kRows> a(strip.words);
    StripCursor<int32_t, kRows> odd(strip.odd_words);
    const uint32_t* b = strip.panels + column * strip.depth;
    i32x4 sums[kRows][kVectors] = {};
    const auto step = [&](size_t k) __attribute__((always_inline)) {
      a.step_to(k);
      odd.step_to(k);
      i32x4 right[kVectors];
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        right[v] = load<i32x4>(b + v / 2 * panel_stride + k * kWidth + v % 2 * 4);
      }
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
        const auto left = a.template broadcast<i32x4>(row);
        FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          if constexpr (kDot == Dot::kUnsigned) {
            sums[row][v] = dot_bytes(right[v], left, sums[row][v]);
          } else if constexpr (kDot == Dot::kPairs) {
            // V8's dot_bytes would rebuild the ones each time.
            sums[row][v] += dot_halves(dot_byte_pairs(right[v], left), ones);
          } else {
            const auto pairs = std::bit_cast<i16x8>(right[v]);
            const auto odd_left = odd.template broadcast<i32x4>(row);
            sums[row][v] += dot_halves(pairs << 8 >> 8, std::bit_cast<i16x8>(left)) +
                            dot_halves(pairs >> 8, std::bit_cast<i16x8>(odd_left));
          }
        }
      }
    };
    if (strip.depth != 0) {
      walk_depth(strip.depth, step, [&] {
        a.next_chunk();
        odd.next_chunk();
        b = opaque(b + kChunk * kWidth);
      });
    }
    int32_t* target = strip.sums + column;
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        store(target + row * kInt8SumsStride + v / 2 * gap + v % 2 * 4, sums[row][v]);
      }
    }
  }
  return end + (kPanels - 1) * gap;
}

template <Dot kDot, size_t kRows>
void multiply_strip(const Strip& strip, size_t columns) {
  size_t done = 0;
  if constexpr (kRows > 1) {
    if (strip.rows < kRows) return multiply_strip<kDot, kRows / 2>(strip, columns);
  } else {
    done = multiply_tiles<kDot, 1, kDot == Dot::kUnusable ? 2 : kRowPanels>(strip, 0, columns);
  }
  multiply_tiles<kDot, kRows, 1>(strip, done, columns);
}

// Tiles have these rows, half as many, or one.
constexpr size_t kByteDotRows = 6;
constexpr size_t kHalfDotRows = 3;

// For kRows of the strip's rows, from `row` on. `before` starts at the block's first column.
template <size_t kRows>
[[gnu::noinline]] void add_remainders(const Strip& strip, size_t row, size_t columns, const Remainder* remainders,
                                      const uint32_t* before) {
  const i16x8 ones = constant<int16_t{1}>();
  const int32_t* words = strip.words + row * kChunk;
  const size_t rows = kRows > 1 ? kRows : strip.rows;
  StripCursor<int32_t, kRows>(words).template prime<i32x4>();
  const Remainder* next = remainders + *before;
  for (int32_t *target = strip.sums + row * kInt8SumsStride, *last = target + columns; target < last; target += 4) {
    const Remainder* const end = remainders + *++before;
    if (next == end) continue;
    i32x4 sums[kRows];
    FT_UNROLL for (size_t each = 0; each < kRows; ++each) sums[each] = load<i32x4>(target + each * kInt8SumsStride);
    for (; next != end; ++next) {
      const auto right = load<i32x4>(next->words);
      const StripCursor<int32_t, kRows> a(opaque(words + next->k + next->k / kChunk * kChunk * (rows - 1)));
      FT_UNROLL for (size_t each = 0; each < kRows; ++each) {
        sums[each] += dot_halves(dot_byte_pairs(right, a.template broadcast<i32x4>(each)), ones);
      }
    }
    FT_UNROLL for (size_t each = 0; each < kRows; ++each) store(target + each * kInt8SumsStride, sums[each]);
  }
}

// Packs the strip's words as the dot product reads them, and sums each row's bytes if the weights have zeros.
void load_strip(const Strip& strip, const Int8Product& product, Dot dot, size_t row, int32_t* row_sums) {
  const size_t chunk = strip.rows * kChunk;
  const size_t count = strip.rows * round_up(strip.depth, kChunk);
  const auto flips = splat<u32x4>(product.is_signed ? 0x80808080 : 0);
  // What lies past the depth then adds nothing to a row's sum.
  for (size_t index = count - std::min(count, chunk); index < count; index += kChunk) store(strip.words + index, flips);
  pack_strip(strip.words, product.a, {row, strip.rows, 0, strip.depth});
  for (size_t each = 0; product.b.zeros != nullptr && each < strip.rows; ++each) {
    const i16x8 ones = constant<int16_t{1}>();
    i32x4 total{};
    for (size_t index = each * kChunk; index < count; index += chunk) {
      const auto pairs = std::bit_cast<Vector<uint16_t>>(load<u32x4>(strip.words + index) ^ flips);
      total += dot_halves(std::bit_cast<i16x8>((pairs << 8 >> 8) + (pairs >> 8)), ones);
    }
    row_sums[each] = sum_lanes(total) - (dot == Dot::kSigned ? 128 * 4 * static_cast<int32_t>(strip.depth) : 0);
  }
  if (dot == Dot::kUnusable) {
    for (size_t index = 0; index < count; index += 4) {
      const auto pairs = std::bit_cast<Vector<uint16_t>>(load<u32x4>(strip.words + index) ^ flips);
      store(strip.words + index, pairs << 8 >> 8);
      store(strip.odd_words + index, pairs >> 8);
    }
  } else if (product.is_signed != (dot == Dot::kSigned)) {
    for (size_t index = 0; index < count; index += 4) {
      store(strip.words + index, load<u32x4>(strip.words + index) ^ constant<0x80808080U>());
    }
  }
}

// Takes both zeros out of one row's sums, and scales them if the weights have scales. `target` may be `sums`.
[[gnu::noinline]] void finish_row(int32_t* target, const int32_t* sums, const Int8Weights weights, size_t first,
                                  size_t count, Quantization row, int32_t row_sum) {
  const auto zero = splat<i32x4>(row.zero);
  const auto scale = splat<f32x4>(row.scale);
  const auto total = splat<i32x4>(row_sum);
  for (size_t at = 0; at < count; at += 4) {
    const size_t column = first + at;
    i32x4 exact = load<i32x4>(sums + at) - zero * load<i32x4>(weights.sums + column);
    if (weights.zeros != nullptr) exact -= total * load<i32x4>(weights.zeros + column);
    if (weights.offsets != nullptr) exact += load<i32x4>(weights.offsets + column);
    if (weights.scales != nullptr) {
      exact = std::bit_cast<i32x4>(convert<f32x4>(exact) * (scale * load<f32x4>(weights.scales + column)));
    }
    store(target + at, exact);
  }
}

void multiply_block(const Int8Product& product, Dot dot, size_t column, size_t columns) {
  alignas(kAlignment) int32_t words[kByteDotRows * kMaxInt8Depth];
  alignas(kAlignment) int32_t sums[kByteDotRows * kInt8SumsStride];
  int32_t row_sums[kByteDotRows] = {};
  const Int8Weights& b = product.b;
  const size_t first = product.first_column + column;
  Strip strip{0, b.depth, words, nullptr, b.panels + first * b.depth, sums};
  RunProduct runs(strip, columns, product.quantization_stride == 0 ? b.run_limits : nullptr, product.quantization->zero,
                  product.rows);
  for (size_t row = 0; row < product.rows; row += strip.rows) {
    strip.rows = dot == Dot::kUnusable ? kHalfDotRows : dot == Dot::kPairs ? kPairDotRows : kByteDotRows;
    while (strip.rows > product.rows - row) strip.rows /= 2;
    strip.odd_words = words + strip.rows * round_up(b.depth, kChunk);
    load_strip(strip, product, dot, row, row_sums);
    if (!kIsRelaxed || dot == Dot::kUnusable) {
      multiply_strip<Dot::kUnusable, kHalfDotRows>(strip, columns);
    } else if (dot == Dot::kPairs) {
      if (!runs.try_strip(strip)) multiply_strip<Dot::kPairs, kPairDotRows>(strip, columns);
    } else {
      multiply_strip<Dot::kUnsigned, kByteDotRows>(strip, columns);
    }
    if (kIsRelaxed && b.remainders != nullptr) {
      const uint32_t* before = b.remainders_before + first / 4;
      if (strip.rows == kPairDotRows) add_remainders<kPairDotRows>(strip, 0, columns, b.remainders, before);
      for (size_t each = 0; each < strip.rows % kPairDotRows; ++each)
        add_remainders<1>(strip, each, columns, b.remainders, before);
    }
    for (size_t each = 0; each < strip.rows; ++each) {
      Quantization quantization = product.quantization[(row + each) * product.quantization_stride];
      if (dot == Dot::kSigned) quantization.zero -= 128;
      const size_t offset = product.c_offset + (row + each) * product.c_stride + column;
      int32_t* raw = sums + each * kInt8SumsStride;
      const bool fits_result = width_of(product.c.dtype) == 4 && columns % 4 == 0;
      int32_t* values = fits_result ? static_cast<int32_t*>(product.c.data) + offset : raw;
      finish_row(values, raw, b, first, columns, quantization, row_sums[each]);
      product.c.write(values, row + each, column, offset, columns);
    }
  }
}

}  // namespace

bool needs_small_pairs() { return probe_dot() == Dot::kPairs; }

bool wraps_least_pairs() {
  static volatile int32_t least = static_cast<int32_t>(0x80808080);
  return probe_dot() == Dot::kSigned &&
         dot_bytes(splat<i32x4>(least), splat<i32x4>(least), i32x4{})[0] != 4 * 128 * 128;
}

void multiply(const Int8Product& product) {
  const size_t columns = product.columns;
  if (columns == 0 || product.rows == 0) return;
  const Dot dot = product.b.has_large_pairs ? Dot::kUnusable : probe_dot();
  const size_t threads = threads_for(product_work(product.rows, columns, product.b.depth));
  const size_t blocks = round_up(columns / ceil_div(kBlockWords, std::max<size_t>(product.b.depth, 1)) + 1, threads);
  const size_t step = std::min(round_up(ceil_div(columns, blocks), kRowPanels * kWidth), kBlockColumns);
  parallel_for(ceil_div(columns, step), threads, [&](size_t block) {
    multiply_block(product, dot, block * step, std::min(step, columns - block * step));
  });
}

}  // namespace ft::kernels
