#include "kernels/quant/int8.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/simd.h"
#include "kernels/gemm/product.h"
#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kWidth = panel_width(DType::kInt32);
constexpr size_t kBlockWords = 96 << 10;
constexpr size_t kRowPanels = 4;

// How this CPU's relaxed dot product reads a second operand that needs all 8 bits.
enum class Dot : uint8_t {
  kUnusable,
  kUnsigned,
  kSigned,
  kPairs,  // Unsigned, but each pair of products must fit 16 bits: x86 without VNNI.
};

Dot probe_dot() {
  if (!kIsRelaxed) return Dot::kUnusable;
  static volatile int32_t weights = static_cast<int32_t>(0x80808080);
  static volatile int32_t activations = -1;
  const int32_t sum = dot_bytes(splat<i32x4>(weights), splat<i32x4>(activations), i32x4{})[0];
  if (sum == 4 * -128 * 255) return Dot::kUnsigned;
  if (sum == 4 * -128 * -1) return Dot::kSigned;
  const bool takes_pairs =
      dot_byte_pairs(splat<i32x4>(weights | 0x40404040), splat<i32x4>(activations))[0] == 2 * -64 * 255;
  return takes_pairs ? Dot::kPairs : Dot::kUnusable;
}

struct Strip {
  size_t rows;
  const int32_t* words;
  // For the 16-bit dot product: `words` holds each word's even bytes, widened, and this the odd ones.
  const int32_t* odd_words;
  Quantization quantization[kMaxStripRows];
  float* c;
};

// kUnsigned stands for kSigned too, which differs only in how strips are prepared.
template <Dot kDot, size_t kRows, size_t kPanels>
[[gnu::noinline]] size_t multiply_tiles(const Int8Product& product, const Strip& strip, size_t column, size_t last) {
  constexpr size_t kVectors = 2 * kPanels;
  // A tile's panels are far apart, so that each walks a long run of memory, which the hardware prefetches.
  const size_t gap = kPanels == 1 ? last - column : (last - column) / (kPanels * kWidth) * kWidth;
  const size_t end = column + gap;
  const size_t panel_stride = product.b.depth * gap;
  StripCursor<int32_t, kRows>(strip.words).template prime<i32x4>();
  const i16x8 ones = constant<int16_t{1}>();
  for (; column < end; column += kWidth) {
    StripCursor<int32_t, kRows> a(strip.words);
    StripCursor<int32_t, kRows> odd(strip.odd_words);
    const uint32_t* b = product.b.panels + column * product.b.depth;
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
    if (product.b.depth != 0) {
      walk_depth(product.b.depth, step, [&] {
        a.next_chunk();
        odd.next_chunk();
        b = opaque(b + kChunk * kWidth);
      });
    }

    // The last panel may be wider than what is left of the result.
    float edge[kRows * kWidth];
    const bool is_whole = kPanels > 1 || column + kWidth <= last;
    float* c = is_whole ? strip.c + column : edge;
    const size_t c_stride = is_whole ? product.c_stride : kWidth;
    FT_UNROLL for (size_t row = 0; row < kRows; ++row, c += c_stride) {
      const Quantization left = strip.quantization[row];
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const size_t at = v / 2 * gap + v % 2 * 4;
        const i32x4 exact = sums[row][v] - left.zero * load<i32x4>(product.b.sums + column + at);
        store(c + at, convert<f32x4>(exact) * (left.scale * load<f32x4>(product.b.scales + column + at)));
      }
    }
    for (size_t row = 0; !is_whole && row < kRows; ++row) {
      std::copy_n(edge + row * kWidth, last - column, strip.c + row * product.c_stride + column);
    }
  }
  return end + (kPanels - 1) * gap;
}

template <Dot kDot, size_t kRows>
void multiply_strip(const Int8Product& product, const Strip& strip, size_t column, size_t last) {
  if constexpr (kRows > 1) {
    if (strip.rows < kRows) return multiply_strip<kDot, kRows / 2>(product, strip, column, last);
  } else {
    column = multiply_tiles<kDot, 1, kDot == Dot::kUnusable ? 2 : kRowPanels>(product, strip, column, last);
  }
  multiply_tiles<kDot, kRows, 1>(product, strip, column, last);
}

// Tiles have these rows, half as many, or one.
constexpr size_t kByteDotRows = 6;
constexpr size_t kPairDotRows = 4;
constexpr size_t kHalfDotRows = 3;

void multiply_block(const Int8Product& product, Dot dot, size_t first, size_t last) {
  alignas(kAlignment) int32_t words[kByteDotRows * kMaxInt8Depth];
  Strip strip{};
  for (size_t row = 0; row < product.rows; row += strip.rows) {
    strip.rows = dot == Dot::kUnusable ? kHalfDotRows : dot == Dot::kPairs ? kPairDotRows : kByteDotRows;
    while (strip.rows > product.rows - row) strip.rows /= 2;
    const size_t count = strip.rows * round_up(product.b.depth, kChunk);
    pack_strip(words, product.a, {row, strip.rows, 0, product.b.depth});
    for (size_t index = 0; (dot == Dot::kSigned || dot == Dot::kUnusable) && index < count; index += 4) {
      const auto bytes = load<u32x4>(words + index);
      if (dot == Dot::kUnusable) store(words + count + index, bytes >> 8 & 0x00FF00FF);
      store(words + index, dot == Dot::kSigned ? bytes ^ 0x80808080 : bytes & 0x00FF00FF);
    }
    for (size_t each = 0; each < strip.rows; ++each) {
      strip.quantization[each] = product.quantization[(row + each) * product.quantization_stride];
      if (dot == Dot::kSigned) strip.quantization[each].zero -= 128;
    }
    strip.words = words;
    strip.odd_words = words + count;
    strip.c = product.c + row * product.c_stride;
    if (!kIsRelaxed || dot == Dot::kUnusable) {
      multiply_strip<Dot::kUnusable, kHalfDotRows>(product, strip, first, last);
    } else if (dot == Dot::kPairs) {
      multiply_strip<Dot::kPairs, kPairDotRows>(product, strip, first, last);
    } else {
      multiply_strip<Dot::kUnsigned, kByteDotRows>(product, strip, first, last);
    }
    for (size_t each = row; each < row + strip.rows && !product.epilogue.is_empty(); ++each) {
      const size_t offset = each * product.c_stride + first;
      product.epilogue.apply(product.c, product.c + offset, each, first, offset, last - first);
    }
  }
}

}  // namespace

bool needs_small_pairs() { return probe_dot() == Dot::kPairs; }

void multiply(const Int8Product& product) {
  const size_t columns = product.b.columns;
  if (columns == 0) return;
  const Dot dot = probe_dot();
  const size_t threads = threads_for(product_work(product.rows, columns, product.b.depth));
  const size_t blocks = round_up(columns / ceil_div(kBlockWords, std::max<size_t>(product.b.depth, 1)) + 1, threads);
  const size_t step = round_up(ceil_div(columns, blocks), kRowPanels * kWidth);
  parallel_for(ceil_div(columns, step), threads, [&](size_t block) {
    multiply_block(product, dot, block * step, std::min(columns, (block + 1) * step));
  });
}

}  // namespace ft::kernels
