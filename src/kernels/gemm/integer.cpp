#include "kernels/gemm/integer.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/simd.h"
#include "kernels/gemm/product.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Sums kVectors vectors of columns. Those that would pass the last column overlap the ones before them.
template <class V, size_t kVectors, class T>
FT_INLINE void sum_columns(T* c, const T* a, const T* b, size_t column, size_t columns, size_t depth) {
  size_t starts[kVectors];
  FT_UNROLL for (size_t v = 0; v < kVectors; ++v) starts[v] = std::min(column + v * kLanes<V>, columns - kLanes<V>);
  V sums[kVectors] = {};
  for (size_t k = 0; k < depth; ++k, b += columns) {
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] += a[k] * load<V>(b + starts[v]);
  }
  FT_UNROLL for (size_t v = 0; v < kVectors; ++v) store(c + starts[v], sums[v]);
}

template <class T, class V>
void multiply_row(void* c, const void* a, const void* b, size_t row, size_t columns, size_t depth) {
  T* target = static_cast<T*>(c) + row * columns;
  const T* left = static_cast<const T*>(a) + row * depth;
  size_t column = 0;
  for (; column + 2 * kLanes<V> < columns; column += 4 * kLanes<V>) {
    sum_columns<V, 4>(target, left, static_cast<const T*>(b), column, columns, depth);
  }
  if (column < columns) sum_columns<V, 2>(target, left, static_cast<const T*>(b), column, columns, depth);
}

}  // namespace

void multiply_integers(DType dtype, void* c, const void* a, const void* b, size_t rows, size_t columns, size_t depth) {
  // There is no fast vector multiply for 64 bits.
  const auto run = dtype != DType::kInt32    ? multiply_row<uint64_t, uint64_t>
                   : columns < kLanes<u32x4> ? multiply_row<uint32_t, uint32_t>
                                             : multiply_row<uint32_t, u32x4>;
  parallel_ranges(rows, product_work(1, columns, depth), [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) run(c, a, b, row, columns, depth);
  });
}

}  // namespace ft::kernels
