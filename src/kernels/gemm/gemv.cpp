#include "kernels/gemm/gemv.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/common/compact.h"
#include "kernels/common/lanes.h"
#include "kernels/gemm/readers.h"
#include "kernels/map/cast.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Sums are formed over this much depth and then added up, which keeps long ones accurate.
constexpr size_t kBlockDepth = 2048;
// Outputs that a task works on at a time. They stay in the first-level cache.
constexpr size_t kBlockOutputs = 2048;
constexpr size_t kLinesAtOnce = 4;

// Widening it takes registers, so its loops keep less in them.
template <class Reader>
constexpr bool kIsFloat16 = std::is_same_v<Reader, QuickFloat16Reader> || std::is_same_v<Reader, Float16Reader>;

// The exact reader is bound by its own arithmetic, so more lines at once would only add code.
template <class Reader>
constexpr size_t kLinesFor = std::is_same_v<Reader, Float16Reader> ? 2 : kLinesAtOnce;

// For a matrix that is dense along the depth: several dot products at a time. Their lines are far apart,
// so that each walks a long run of memory, which the hardware prefetches.
template <class Reader, class T, class Stored>
FT_INLINE void add_dots(Reader& reader, T* sums, size_t count, const T* vector, size_t depth, const Stored* matrix,
                        ptrdiff_t stride) {
  using V = Vector<T>;
  constexpr size_t kLines = kLinesFor<Reader>;
  constexpr size_t kSecond = kIsFloat16<Reader> ? 0 : 1;
  const size_t gap = ceil_div(count, kLines);
  for (size_t first = 0; first < gap; ++first) {
    const Stored* lines[kLines];
    FT_UNROLL for (size_t i = 0; i < kLines; ++i) {
      lines[i] = matrix + static_cast<ptrdiff_t>(std::min(first + i * gap, count - 1)) * stride;
    }
    V partial[kLines][2] = {};
    size_t k = 0;
    for (; k + 2 * kLanes<V> <= depth; k += 2 * kLanes<V>) {
      const V x[] = {load<V>(vector + k), load<V>(vector + k + kLanes<V>)};
      FT_UNROLL for (size_t i = 0; i < kLines; ++i) {
        const std::array values = reader.pair(lines[i] + k);
        partial[i][0] = madd(values[0], x[0], partial[i][0]);
        partial[i][kSecond] = madd(values[1], x[1], partial[i][kSecond]);
      }
    }
    T totals[kLines];
    FT_UNROLL for (size_t i = 0; i < kLines; ++i) totals[i] = sum_lanes(partial[i][0] + partial[i][1]);
    for (; k < depth; ++k) {
      FT_UNROLL for (size_t i = 0; i < kLines; ++i) totals[i] += reader.one(lines[i] + k) * vector[k];
    }
    FT_UNROLL for (size_t i = 0; i < kLines; ++i) sums[first + i * gap] += totals[i];
  }
}

// For a matrix in panels, several at a time and as far apart. It sets the sums of whole panels.
template <class Reader, class T, class Stored>
FT_INLINE void sum_panels(Reader& reader, T* sums, size_t count, const T* vector, size_t depth, const Stored* matrix,
                          size_t panel_stride) {
  using V = Vector<T>;
  constexpr size_t kLines = kLinesFor<Reader>;
  constexpr size_t kWidth = 2 * kLanes<V>;
  const size_t panels = ceil_div(count, kWidth);
  const size_t gap = ceil_div(panels, kLines);
  for (size_t first = 0; first < gap; ++first) {
    const auto panel = [&](size_t i) { return std::min(first + i * gap, panels - 1); };
    const Stored* lines[kLines];
    FT_UNROLL for (size_t i = 0; i < kLines; ++i) lines[i] = matrix + panel(i) * panel_stride;
    V partial[kLines][2] = {};
    for (size_t k = 0; k < depth; ++k) {
      const V x = splat<V>(vector[k]);
      FT_UNROLL for (size_t i = 0; i < kLines; ++i) {
        const std::array values = reader.pair(lines[i] + k * kWidth);
        FT_UNROLL for (size_t half = 0; half < 2; ++half) partial[i][half] = madd(values[half], x, partial[i][half]);
      }
    }
    FT_UNROLL for (size_t i = 0; i < kLines; ++i) {
      FT_UNROLL for (size_t half = 0; half < 2; ++half) {
        store(sums + panel(i) * kWidth + half * kLanes<V>, partial[i][half]);
      }
    }
  }
}

// For a matrix that is dense along the outputs: adds multiples of kLines rows to the sums. The last two vectors
// end with the rows, and so may overlap outputs before them, but have whole sums of their own.
template <size_t kLines, class Reader, class T, class Stored>
FT_INLINE void add_multiples(Reader& reader, T* sums, size_t count, const T* vector, const Stored* matrix,
                             ptrdiff_t stride) {
  using V = Vector<T>;
  V factors[kLines];
  FT_UNROLL for (size_t i = 0; i < kLines; ++i) factors[i] = splat<V>(vector[i]);
  const auto last = static_cast<ptrdiff_t>(count - 2 * kLanes<V>);
  for (size_t index = 0; index < count; index += 2 * kLanes<V>) {
    const Stored* column = matrix + std::min(static_cast<ptrdiff_t>(index), last);
    V partial[] = {load<V>(sums + index), load<V>(sums + index + kLanes<V>)};
    FT_UNROLL for (ptrdiff_t i = 0; i < ptrdiff_t{kLines}; ++i) {
      const std::array values = reader.pair(column + i * stride);
      FT_UNROLL for (size_t half = 0; half < 2; ++half) partial[half] = madd(values[half], factors[i], partial[half]);
    }
    FT_UNROLL for (size_t half = 0; half < 2; ++half) store(sums + index + half * kLanes<V>, partial[half]);
  }
}

template <class Stored>
const Stored* start_of(const Factor& matrix, Block block) {
  const size_t panels = block.line / panel_width(matrix.dtype) * matrix.panel_stride;
  return static_cast<const Stored*>(matrix.data) + matrix.lines[block.line] + matrix.depth[block.k] + panels;
}

// Sets the sums for a block of the matrix, whose lines are outputs. False if the reader has met what it cannot read.
template <class Reader, class T>
[[gnu::noinline]] bool sum_block(T* sums, const T* vector, const Factor& matrix, Block block) {
  Reader reader;
  const auto* data = start_of<typename Reader::Stored>(matrix, block);
  constexpr size_t kWidth = 2 * kLanes<Vector<T>>;
  std::fill_n(sums, block.lines + kWidth, 0);
  if (matrix.panel_stride != 0) {
    sum_panels(reader, sums, block.lines, vector, block.depth, data, matrix.panel_stride);
    if constexpr (Reader::kSplitsPairs) join_pairs(sums, round_up<size_t>(block.lines, 8));
    return true;
  }
  if (const ptrdiff_t stride = matrix.depth.stride; stride == 1) {
    T split[Reader::kSplitsPairs ? kBlockDepth : 1];
    if constexpr (Reader::kSplitsPairs) split_pairs(split, vector, block.depth);
    add_dots(reader, sums, block.lines, Reader::kSplitsPairs ? split : vector, block.depth, data, matrix.lines.stride);
  } else {
    constexpr size_t kLines = std::is_same_v<Reader, Float16Reader> ? 1 : kIsFloat16<Reader> ? 3 : kLinesAtOnce;
    size_t k = 0;
    for (; kLines > 1 && k + kLines <= block.depth; k += kLines, data += ptrdiff_t{kLines} * stride)
      add_multiples<kLines>(reader, sums, block.lines, vector + k, data, stride);
    for (; k < block.depth; ++k, data += stride) add_multiples<1>(reader, sums, block.lines, vector + k, data, stride);
    const size_t whole = round_up(block.lines, kWidth);
    if constexpr (Reader::kSplitsPairs) join_pairs(sums, whole);
    std::memmove(sums + whole - kWidth, sums + whole - kWidth + (whole - block.lines), kWidth * sizeof(T));
  }
  return reader.is_right();
}

// Both ways give the same bits.
void sum_float16_block(float* sums, const float* vector, const Factor& matrix, Block block) {
  using Quick = QuickFloat16Reader;
  float scaled[kBlockDepth];
  const bool is_packed = matrix.panel_stride != 0;
  const size_t run = is_packed ? 8 * block.depth : matrix.depth.stride == 1 ? block.depth : block.lines;
  const bool is_done = (matrix.is_finite || !is_packed) && Quick::suits(start_of<uint16_t>(matrix, block), run) &&
                       Quick::scale(scaled, vector, block.depth) && sum_block<Quick>(sums, scaled, matrix, block);
  if (!is_done) sum_block<Float16Reader>(sums, vector, matrix, block);
}

void sum_any_block(float* sums, const float* vector, const Factor& matrix, Block block) {
  if (matrix.dtype == DType::kFloat16) return sum_float16_block(sums, vector, matrix, block);
  (matrix.dtype == DType::kBfloat16 ? sum_block<Bfloat16Reader, float>
                                    : sum_block<PlainReader<float>, float>)(sums, vector, matrix, block);
}

void sum_any_block(double* sums, const double* vector, const Factor& matrix, Block block) {
  sum_block<PlainReader<double>>(sums, vector, matrix, block);
}

// A copy of a block that is dense along the depth.
FT_COMPACT Factor gather_lines(void* lines, const Factor& matrix, const Block& block) {
  for (size_t line = 0; line < block.lines; ++line) {
    pack_strip(static_cast<std::byte*>(lines) + line * block.depth * width_of(matrix.dtype), matrix,
               {line, 1, block.k, block.depth});
  }
  return {lines, matrix.dtype, {static_cast<ptrdiff_t>(block.depth)}, {1}};
}

void gemv(const Product& product, const Factor& vector, const Factor& matrix, size_t outputs, ptrdiff_t output_stride) {
  // Too few outputs to fill two vectors are each gathered along the depth.
  const bool is_narrow = outputs < panel_width(product.dtype) && matrix.panel_stride == 0 && matrix.depth.stride != 1;
  const auto run = [&](size_t first, size_t count) {
    // Room for either dtype.
    double lines[4 * kBlockDepth];
    double sum_room[kBlockOutputs + 4];
    double gathered[kBlockDepth];
    uint16_t halves[kBlockDepth];
    for (size_t k = 0; k < product.depth; k += kBlockDepth) {
      const Block block{first, count, k, std::min(kBlockDepth, product.depth - k)};
      const void* values = gathered;
      const bool widens = vector.dtype != product.dtype;
      if (widens || vector.depth.table != nullptr || vector.depth.stride != 1) {
        pack_strip(widens ? static_cast<void*>(halves) : gathered, vector, {0, 1, k, block.depth});
        if (widens) cast(gathered, product.dtype, halves, vector.dtype, block.depth);
      } else {
        values = static_cast<const std::byte*>(vector.data) +
                 (vector.lines[0] + static_cast<ptrdiff_t>(k)) * static_cast<ptrdiff_t>(width_of(vector.dtype));
      }
      const Factor source = is_narrow ? gather_lines(lines, matrix, block) : matrix;
      with_float_type(product.dtype, [&]<class T>(T) {
        T* const sums = reinterpret_cast<T*>(sum_room);
        sum_any_block(sums, static_cast<const T*>(values), source, is_narrow ? Block{0, count, 0, block.depth} : block);
        if (product.negates) scale_row<T>(sums, sums, -1, count);
        T* target = static_cast<T*>(product.c) + static_cast<ptrdiff_t>(first) * output_stride;
        const bool adds = product.accumulates || k > 0;
        for (size_t index = 0; index < count; ++index, target += output_stride)
          *target = adds ? *target + sums[index] : sums[index];
      });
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
  const bool is_plain = vector.panel_stride == 0 && matrix.lines.table == nullptr && matrix.depth.table == nullptr;
  const size_t outputs = is_row ? product.columns : product.rows;
  const bool is_dense = matrix.panel_stride != 0 || matrix.lines.stride == 1 || matrix.depth.stride == 1;
  if (!is_plain || !is_dense) return false;
  gemv(product, vector, matrix, outputs, is_row ? 1 : product.c_stride);
  return true;
}

}  // namespace ft::kernels
