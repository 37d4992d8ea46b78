#include "kernels/gemm/thin.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/common/compact.h"
#include "kernels/common/lanes.h"
#include "kernels/gemm/readers.h"
#include "kernels/move/copy.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kMostRows = 12;
constexpr size_t kTileRows = 4;
// The most columns and the most depth, and the distance between the rows of both buffers.
constexpr size_t kSide = 256;

struct Thin {
  const float* a;
  const void* b;
  ptrdiff_t b_stride;
  bool is_by_dots;
  size_t columns;
  size_t depth;
  float* c;
};

// For a b that is dense along the depth, two columns at a time. It may set one more than there are.
template <size_t kRows, class Reader>
FT_INLINE void take_dots(Reader& reader, const Thin& p) {
  const auto* line = static_cast<const typename Reader::Stored*>(p.b);
  for (size_t column = 0; column < p.columns; column += 2, line += 2 * p.b_stride) {
    const auto* first = line;
    const auto* second = column + 1 < p.columns ? line + p.b_stride : line;
    f32x4 sums[kRows][2] = {};
    for (const float *a = p.a, *end = a + p.depth; a != end;) {
      const std::array<f32x4, 2> values[] = {reader.pair(first), reader.pair(second)};
      FT_UNROLL for (size_t half = 0; half < 2; ++half) {
        FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
          const auto x = load<f32x4>(a + row * kSide + 4 * half);
          FT_UNROLL for (size_t i = 0; i < 2; ++i) sums[row][i] = madd(values[i][half], x, sums[row][i]);
        }
      }
      a = opaque(a + 8);
      first = opaque(first + 8);
      second = opaque(second + 8);
    }
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const auto [x, y] = sums[row];
      const f32x4 pairs = __builtin_shufflevector(x, y, 0, 4, 1, 5) + __builtin_shufflevector(x, y, 2, 6, 3, 7);
      const f32x4 totals = pairs + __builtin_shufflevector(pairs, pairs, 2, 3, 2, 3);
      store(p.c + row * kSide + column, std::bit_cast<i64x2>(totals)[0]);
    }
  }
}

// For a b that is dense along the columns, eight of them at a time.
template <size_t kRows, class Reader>
FT_INLINE void take_multiples(Reader& reader, const Thin& p) {
  for (size_t column = 0; column < p.columns; column += 8) {
    const auto* line = static_cast<const typename Reader::Stored*>(p.b) + column;
    f32x4 sums[kRows][2] = {};
    for (const float *a = p.a, *end = a + p.depth; a != end; a = opaque(a + 1), line = opaque(line + p.b_stride)) {
      const std::array values = reader.pair(line);
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
        const auto x = splat<f32x4>(a[row * kSide]);
        FT_UNROLL for (size_t half = 0; half < 2; ++half) sums[row][half] = madd(values[half], x, sums[row][half]);
      }
    }
    FT_UNROLL for (size_t i = 0; i < 2 * kRows; ++i)
        store(p.c + i / 2 * kSide + column + i % 2 * 4, sums[i / 2][i % 2]);
  }
}

template <size_t kRows, class Reader>
[[gnu::noinline]] bool take_rows(const Thin p) {
  Reader reader;
  p.is_by_dots ? take_dots<kRows>(reader, p) : take_multiples<kRows>(reader, p);
  return reader.is_right();
}

template <class Reader>
bool take_all(Thin p, size_t rows) {
  for (size_t count = 0; rows != 0; rows -= count, p.a += count * kSide, p.c += count * kSide) {
    count = rows > kTileRows ? std::min(rows / 2, kTileRows) : rows;
    if (!(count == 2 ? take_rows<2, Reader> : count == 3 ? take_rows<3, Reader> : take_rows<4, Reader>)(p))
      return false;
  }
  return true;
}

}  // namespace

FT_COMPACT bool try_thin(const Product& product) {
  const Factor& b = product.b;
  const bool is_by_dots = b.depth.stride == 1;
  const size_t run = is_by_dots ? product.depth : product.columns;
  const bool fits = product.dtype == DType::kFloat32 && product.rows >= 2 && product.rows <= kMostRows &&
                    std::max(product.columns, product.depth) <= kSide && product.a.depth.stride == 1 &&
                    (is_by_dots || b.lines.stride == 1) && (run % 8 == 0 || is_half(b.dtype));
  if (!fits) return false;
  const auto whole = round_up<size_t>(run, 8);

  float a[kMostRows * kSide];
  uint16_t padded[kSide * kSide];
  float c[kMostRows * kSide];
  for (size_t row = 0; row < product.rows; ++row) {
    float* values = a + row * kSide;
    const float* given = static_cast<const float*>(product.a.data) + product.a.lines[row];
    if (is_by_dots && run != whole) store(values + whole - 8, Vector<float, 8>{});
    if (b.dtype != DType::kFloat16) {
      scale_row(values, given, 1.0F, product.depth);
    } else if (!QuickFloat16Reader::scale(values, given, product.depth)) {
      return false;
    }
    if (is_by_dots && is_half(b.dtype)) split_pairs(values, values, whole);
  }
  Thin thin{a, b.data, is_by_dots ? b.lines.stride : b.depth.stride, is_by_dots, product.columns, product.depth, c};
  // Padding 16-bit runs to whole vectors costs less than widening them for the general product.
  if (run != whole) {
    const size_t runs = is_by_dots ? product.columns : product.depth;
    const auto step = static_cast<ptrdiff_t>(whole);
    for (size_t index = 1; index <= runs; ++index) store(padded + index * whole - 8, u16x8{});
    copy_bits(2, {reinterpret_cast<std::byte*>(padded), 2 * step, 2},
              {static_cast<std::byte*>(const_cast<void*>(b.data)), 2 * thin.b_stride, 2}, runs, run);
    thin.b = padded;
    thin.b_stride = step;
    if (is_by_dots) thin.depth = whole;
  }
  const auto take = b.dtype == DType::kFloat16    ? take_all<QuickFloat16Reader>
                    : b.dtype == DType::kBfloat16 ? take_all<Bfloat16Reader>
                                                  : take_all<PlainReader<float>>;
  if (!take(thin, product.rows)) return false;

  for (size_t row = 0; row < product.rows; ++row) {
    float* sums = c + row * kSide;
    if (!is_by_dots && is_half(b.dtype)) join_pairs(sums, whole);
    float* target = static_cast<float*>(product.c) + static_cast<ptrdiff_t>(row) * product.c_stride;
    (product.accumulates ? add_scaled_row<float> : scale_row<float>)(target, sums, 1, product.columns);
  }
  return true;
}

}  // namespace ft::kernels
