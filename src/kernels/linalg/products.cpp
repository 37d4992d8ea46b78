// Large products go to the GEMM. Small and thin ones read their factors in place, since packing would cost more.
// The choice depends on shapes alone, so results do not change with the number of threads.
#include "kernels/linalg/products.h"

#include <algorithm>

#include "kernels/gemm/product.h"
#include "kernels/linalg/elements.h"

namespace ft::kernels::linalg {
namespace {

using namespace simd;

// c += sign * a * b over real numbers. Steps are in bytes.
struct Real {
  size_t rows, columns, depth;
  size_t c, c_row_step, c_column_step;
  size_t a, a_row_step, a_depth_step;
  size_t b, b_depth_step, b_column_step;
  double sign;
};

template <class V>
FT_INLINE V at(size_t address) {
  return load<V>(reinterpret_cast<const void*>(address));
}

template <class V>
FT_INLINE void put(size_t address, V value) {
  store(reinterpret_cast<void*>(address), value);
}

// Adds multiples of b's rows to a stretch of each of c's. Vectors may overlap, as all are read before any is written.
template <class T, size_t kVectors, class Offset>
FT_INLINE void combine_stretch(const Real& p, size_t start, Offset offset) {
  using V = Vector<T>;
  const V sign = splat<V>(static_cast<T>(p.sign));
  const size_t a_step = p.a_depth_step;
  const size_t b_step = p.b_depth_step;
  size_t c = p.c + start;
  size_t a_row = p.a;
  for (size_t rows = p.rows; rows != 0; --rows, c += p.c_row_step, a_row += p.a_row_step) {
    V sums[kVectors] = {};
    size_t depth = p.depth;
    const auto* a = reinterpret_cast<const std::byte*>(a_row);
    const auto* b = reinterpret_cast<const std::byte*>(p.b + start);
    do {
      const V factor = splat<V>(load<T>(a));
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = madd(load<V>(b + offset(v)), factor, sums[v]);
      a = reinterpret_cast<const std::byte*>(reinterpret_cast<size_t>(a) + a_step);
      b = reinterpret_cast<const std::byte*>(reinterpret_cast<size_t>(b) + b_step);
    } while (--depth != 0);
    auto* target = reinterpret_cast<std::byte*>(c);
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = madd(sums[v], sign, load<V>(target + offset(v)));
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) store(target + offset(v), sums[v]);
  }
}

// For b and c that are dense along their rows, which hold at least one vector.
template <class T>
[[gnu::noinline]] void combine_rows(const Real& p) {
  constexpr size_t kBytes = 16;
  const size_t end = p.columns * sizeof(T);
  for (size_t start = 0, span = 0; start != end; start += span) {
    const size_t left = end - start;
    // No stretch leaves less than a vector for the next.
    if (left == 8 * kBytes || left >= 9 * kBytes) {
      span = 8 * kBytes;
      combine_stretch<T, 8>(p, start, [](size_t v) { return v * kBytes; });
    } else {
      span = left <= 4 * kBytes ? left : std::min(4 * kBytes, left - kBytes);
      combine_stretch<T, 4>(p, start, [=](size_t v) { return v == 0 ? 0 : std::min(v * kBytes, span - kBytes); });
    }
  }
}

// For any layout, four dot products at a time. It is fast where a and b are dense along the depth.
template <class T>
[[gnu::noinline]] void take_dots(const Real& p) {
  using V = Vector<T>;
  constexpr size_t kLines = 4;
  const bool is_dense = p.a_depth_step == sizeof(T) && p.b_depth_step == sizeof(T);
  const size_t whole = is_dense ? p.depth - p.depth % kLanes<V> : 0;
  for (size_t row = 0; row < p.rows; ++row) {
    const size_t a = p.a + row * p.a_row_step;
    for (size_t column = 0; column < p.columns; column += kLines) {
      const size_t count = std::min(kLines, p.columns - column);
      size_t lines[kLines];
      FT_UNROLL for (size_t i = 0; i < kLines; ++i) lines[i] = p.b + (column + (i < count ? i : 0)) * p.b_column_step;
      V sums[kLines] = {};
      for (size_t k = 0; k != whole * sizeof(T); k += sizeof(V)) {
        FT_UNROLL for (size_t i = 0; i < kLines; ++i) sums[i] = madd(at<V>(a + k), at<V>(lines[i] + k), sums[i]);
      }
      T totals[kLines];
      FT_UNROLL for (size_t i = 0; i < kLines; ++i) totals[i] = sum_lanes(sums[i]);
      for (size_t k = whole; k < p.depth; ++k) {
        const T factor = at<T>(a + k * p.a_depth_step);
        FT_UNROLL for (size_t i = 0; i < kLines; ++i) totals[i] += factor * at<T>(lines[i] + k * p.b_depth_step);
      }
      size_t c = p.c + row * p.c_row_step + column * p.c_column_step;
      FT_UNROLL for (size_t i = 0; i < kLines && i < count; ++i, c += p.c_column_step) {
        put(c, at<T>(c) + static_cast<T>(p.sign) * totals[i]);
      }
    }
  }
}

FT_COMPACT void multiply_packed(const Real& p, size_t width) {
  const DType dtype = width == sizeof(double) ? DType::kFloat64 : DType::kFloat32;
  const auto stride = [&](size_t step) { return static_cast<ptrdiff_t>(step) / static_cast<ptrdiff_t>(width); };
  multiply({.dtype = dtype,
            .rows = p.rows,
            .columns = p.columns,
            .depth = p.depth,
            .a = {reinterpret_cast<const void*>(p.a), dtype, {stride(p.a_row_step)}, {stride(p.a_depth_step)}},
            .b = {reinterpret_cast<const void*>(p.b), dtype, {stride(p.b_column_step)}, {stride(p.b_depth_step)}},
            .c = reinterpret_cast<void*>(p.c),
            .c_stride = stride(p.c_row_step),
            .accumulates = true,
            .negates = p.sign < 0});
}

[[gnu::noinline]] void multiply_real(const Real& p, size_t width) {
  // The most bytes of b to read in place, and the most multiply-adds for each way of doing that.
  constexpr size_t kCachedBytes = 24 << 10;
  constexpr size_t kMostCombined = 1 << 15;
  constexpr size_t kMostDotted = 1 << 10;
  const bool is_c_dense = p.c_column_step == width || p.columns == 1;
  const bool combines = is_c_dense && p.b_column_step == width && p.columns * width >= 16;
  const size_t b_elements = p.depth * p.columns;
  const bool is_thin = p.rows < 4 || p.depth < 4;
  const bool packs = is_thin ? p.depth >= 4 && b_elements > kCachedBytes / 4
                             : uint64_t{p.rows} * b_elements > (combines ? kMostCombined : kMostDotted);
  if (packs && is_c_dense) return multiply_packed(p, width);
  if (combines) return width == sizeof(double) ? combine_rows<double>(p) : combine_rows<float>(p);
  width == sizeof(double) ? take_dots<double>(p) : take_dots<float>(p);
}

[[gnu::noinline]] void accumulate(const View& c, const View& a, const View& b, double sign) {
  if (c.rows == 0 || c.columns == 0 || a.columns == 0) return;
  // The loops run along the rows of c, so it may be better to compute the transpose.
  const bool flips = c.rows != 1 && (c.columns == 1 || c.column_step != c.width);
  const View& left = flips ? b : a;
  const View& right = flips ? a : b;
  Real p = flips ? Real{c.columns,     c.rows,     a.columns, c.address,     c.column_step, c.row_step, b.address,
                        b.column_step, b.row_step, a.address, a.column_step, a.row_step,    sign}
                 : Real{c.rows,     c.columns,     a.columns, c.address,  c.row_step,    c.column_step, a.address,
                        a.row_step, a.column_step, b.address, b.row_step, b.column_step, sign};
  // Bit 0 picks the left factor's imaginary part, and bit 1 the right one's.
  for (uint32_t parts = 1;; ++parts) {
    multiply_real(p, c.width);
    if (!c.is_complex() || parts == 4) return;
    const uint32_t i = parts & 1;
    const uint32_t j = parts >> 1;
    p.a = left.address + i * left.to_imaginary;
    p.b = right.address + j * right.to_imaginary;
    p.c = c.address + (i ^ j) * c.to_imaginary;
    const uint32_t negations =
        (i & j) ^ (i & left.is_conjugated) ^ (j & right.is_conjugated) ^ ((i ^ j) & c.is_conjugated);
    p.sign = negations != 0 ? -sign : sign;
  }
}

}  // namespace

void add_product(const View& c, const View& a, const View& b) { accumulate(c, a, b, 1); }
void subtract_product(const View& c, const View& a, const View& b) { accumulate(c, a, b, -1); }

FT_COMPACT Number inner_product(const View& x, const View& y) {
  Number sum{};
  const View cell{reinterpret_cast<size_t>(&sum), 1, 1, 0, 0, x.is_complex() ? sizeof(double) : 0, x.width};
  add_product(cell, x.adjoint(), y);
  return get(cell, 0, 0);
}

}  // namespace ft::kernels::linalg
