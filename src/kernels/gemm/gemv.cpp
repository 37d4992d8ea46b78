#include "kernels/gemm/gemv.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Sums are formed over this much depth and then added up, which keeps long ones accurate.
constexpr size_t kBlockDepth = 2048;
// Outputs that a task works on at a time. They stay in the first-level cache.
constexpr size_t kBlockOutputs = 2048;
constexpr size_t kLinesAtOnce = 4;

// For a matrix that is dense along the depth: several dot products at a time. Their lines are far apart,
// so that each walks a long run of memory, which the hardware prefetches.
template <class T>
void add_dots(T* sums, size_t count, const T* vector, size_t depth, const T* matrix, ptrdiff_t stride) {
  using V = Vector<T>;
  const size_t gap = ceil_div(count, kLinesAtOnce);
  for (size_t first = 0; first < gap; ++first) {
    const T* lines[kLinesAtOnce];
    FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) {
      lines[i] = matrix + static_cast<ptrdiff_t>(std::min(first + i * gap, count - 1)) * stride;
    }
    V partial[kLinesAtOnce][2] = {};
    size_t k = 0;
    for (; k + 2 * kLanes<V> <= depth; k += 2 * kLanes<V>) {
      FT_UNROLL for (size_t half = 0; half < 2; ++half) {
        const V x = load<V>(vector + k + half * kLanes<V>);
        FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) {
          partial[i][half] = madd(load<V>(lines[i] + k + half * kLanes<V>), x, partial[i][half]);
        }
      }
    }
    FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) {
      T total = sum_lanes(partial[i][0] + partial[i][1]);
      for (size_t rest = k; rest < depth; ++rest) total += lines[i][rest] * vector[rest];
      sums[first + i * gap] += total;
    }
  }
}

// For a matrix in panels, several at a time and as far apart. It sets the sums of whole panels.
template <class T>
void sum_panels(T* sums, size_t count, const T* vector, size_t depth, const T* matrix, size_t panel_stride) {
  using V = Vector<T>;
  constexpr size_t kWidth = 2 * kLanes<V>;
  const size_t panels = ceil_div(count, kWidth);
  const size_t gap = ceil_div(panels, kLinesAtOnce);
  for (size_t first = 0; first < gap; ++first) {
    const auto panel = [&](size_t i) { return std::min(first + i * gap, panels - 1); };
    const T* lines[kLinesAtOnce];
    FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) lines[i] = matrix + panel(i) * panel_stride;
    V partial[kLinesAtOnce][2] = {};
    for (size_t k = 0; k < depth; ++k) {
      const V x = splat<V>(vector[k]);
      FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) {
        FT_UNROLL for (size_t half = 0; half < 2; ++half) {
          partial[i][half] = madd(load<V>(lines[i] + k * kWidth + half * kLanes<V>), x, partial[i][half]);
        }
      }
    }
    FT_UNROLL for (size_t i = 0; i < kLinesAtOnce; ++i) {
      FT_UNROLL for (size_t half = 0; half < 2; ++half) {
        store(sums + panel(i) * kWidth + half * kLanes<V>, partial[i][half]);
      }
    }
  }
}

// For a matrix that is dense along the outputs: adds multiples of kLines rows to the sums.
template <class T, size_t kLines>
FT_INLINE void add_multiples(T* sums, size_t count, const T* vector, const T* matrix, ptrdiff_t stride) {
  using V = Vector<T>;
  V factors[kLines];
  FT_UNROLL for (size_t i = 0; i < kLines; ++i) factors[i] = splat<V>(vector[i]);
  size_t index = 0;
  for (; index + kLanes<V> <= count; index += kLanes<V>) {
    V sum = load<V>(sums + index);
    FT_UNROLL for (ptrdiff_t i = 0; i < ptrdiff_t{kLines}; ++i) {
      sum = madd(load<V>(matrix + i * stride + index), factors[i], sum);
    }
    store(sums + index, sum);
  }
  for (; index < count; ++index) {
    for (ptrdiff_t i = 0; i < ptrdiff_t{kLines}; ++i) sums[index] += (matrix + i * stride)[index] * vector[i];
  }
}

template <class T>
void add_rows(T* sums, size_t count, const T* vector, size_t depth, const T* matrix, ptrdiff_t stride) {
  size_t k = 0;
  for (; k + kLinesAtOnce <= depth; k += kLinesAtOnce, matrix += ptrdiff_t{kLinesAtOnce} * stride) {
    add_multiples<T, kLinesAtOnce>(sums, count, vector + k, matrix, stride);
  }
  for (; k < depth; ++k, matrix += stride) add_multiples<T, 1>(sums, count, vector + k, matrix, stride);
}

template <class T>
void gemv(const Product& product, const Factor& vector, const Factor& matrix, size_t outputs, ptrdiff_t output_stride) {
  const auto run = [&](size_t first, size_t count) {
    T sums[kBlockOutputs + kLinesAtOnce];
    T gathered[kBlockDepth];
    for (size_t k = 0; k < product.depth; k += kBlockDepth) {
      const size_t depth = std::min(kBlockDepth, product.depth - k);
      const T* values = static_cast<const T*>(vector.data) + vector.lines[0] + vector.depth[k];
      if (vector.depth.table != nullptr || vector.depth.stride != 1) {
        pack_strip(gathered, vector, {0, 1, k, depth});
        values = gathered;
      }
      const T* block = static_cast<const T*>(matrix.data) + matrix.lines[first] + matrix.depth[k];
      std::fill_n(sums, count + kLinesAtOnce, 0);
      if (matrix.panel_stride != 0) {
        const T* panels = block + first / panel_width(product.dtype) * matrix.panel_stride;
        sum_panels(sums, count, values, depth, panels, matrix.panel_stride);
      } else if (matrix.depth.stride == 1) {
        add_dots(sums, count, values, depth, block, matrix.lines.stride);
      } else {
        add_rows(sums, count, values, depth, block, matrix.depth.stride);
      }
      T* target = static_cast<T*>(product.c) + static_cast<ptrdiff_t>(first) * output_stride;
      const bool adds = product.accumulates || k > 0;
      for (size_t index = 0; index < count; ++index, target += output_stride)
        *target = adds ? *target + sums[index] : sums[index];
    }
  };
  const size_t threads = threads_for(product_work(1, outputs, product.depth));
  const size_t step = round_up<size_t>(ceil_div(outputs, round_up(ceil_div(outputs, kBlockOutputs), threads)), 16);
  parallel_for(ceil_div(outputs, step), threads,
               [&](size_t part) { run(part * step, std::min(step, outputs - part * step)); });
}

}  // namespace

bool try_gemv(const Product& product) {
  if (product.rows != 1 && product.columns != 1) return false;
  const bool is_row = product.rows == 1;
  const Factor& vector = is_row ? product.a : product.b;
  const Factor& matrix = is_row ? product.b : product.a;
  const bool is_plain = product.a.dtype == product.dtype && product.b.dtype == product.dtype &&
                        vector.panel_stride == 0 && matrix.lines.table == nullptr && matrix.depth.table == nullptr;
  const bool is_dense = matrix.panel_stride != 0 || matrix.lines.stride == 1 || matrix.depth.stride == 1;
  if (!is_plain || !is_dense) return false;
  const auto run = product.dtype == DType::kFloat64 ? gemv<double> : gemv<float>;
  run(product, vector, matrix, is_row ? product.columns : product.rows, is_row ? 1 : product.c_stride);
  return true;
}

}  // namespace ft::kernels
