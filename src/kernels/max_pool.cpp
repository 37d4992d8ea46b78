#include "kernels/max_pool.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The taps of a window that fall on the input.
struct Span {
  size_t first;
  size_t count;
};

[[gnu::noinline]] Span span_of(const PoolAxis& axis, size_t output) {
  int64_t first = static_cast<int64_t>(output) * axis.stride - axis.padding;
  const int64_t end = std::min(first + (axis.kernel - 1) * axis.dilation + 1, axis.inputs);
  // Dividing is slow, and seldom needed.
  const bool is_dilated = axis.dilation != 1;
  if (first < 0) first = is_dilated ? first + round_up(-first, axis.dilation) : 0;
  const int64_t extent = std::max<int64_t>(end - first, 0);
  return {static_cast<size_t>(first), static_cast<size_t>(is_dilated ? ceil_div(extent, axis.dilation) : extent)};
}

// The larger, or a NaN if either is one, in three instructions.
template <class V>
FT_INLINE V maximum(V a, V b) {
  if constexpr (IsVector<V>) {
    using Bits = decltype(a < b);
    return std::bit_cast<V>(std::bit_cast<Bits>(greater(a, b)) | std::bit_cast<Bits>(greater(b, a)));
  } else {
    return a < b || b != b ? b : a;
  }
}

// One row of outputs. The windows of neighbours lie side by side in the lanes of a vector.
template <class T>
class RowWindows {
 public:
  explicit RowWindows(const MaxPool& job)
      : columns_(job.columns),
        stride_(static_cast<size_t>(job.columns.stride)),
        column_step_(static_cast<size_t>(job.columns.dilation)),
        row_step_(static_cast<size_t>(job.rows.dilation * job.columns.inputs)) {
    const int64_t room = columns_.inputs + columns_.padding - (columns_.kernel - 1) * columns_.dilation;
    first_whole_ = static_cast<size_t>(ceil_div(columns_.padding, columns_.stride));
    end_whole_ = static_cast<size_t>(ceil_div(std::max<int64_t>(room, 0), columns_.stride));
  }

  // Calls visit(V{}, output, span) to cover the outputs, with a vector where windows are whole.
  template <class Visit>
  FT_INLINE void for_each(Visit visit) const {
    using V = Vector<T>;
    const auto outputs = static_cast<size_t>(columns_.outputs);
    const auto padding = static_cast<size_t>(columns_.padding);
    const auto kernel = static_cast<size_t>(columns_.kernel);
    for (size_t output = 0; output < outputs;) {
      // Only float32 is worth the code.
      if constexpr (std::is_same_v<T, float>) {
        for (; output >= first_whole_ && output + kLanes<V> <= end_whole_; output += kLanes<V>)
          visit(V{}, output, Span{output * stride_ - padding, kernel});
        if (output == outputs) return;
      }
      visit(T{}, output, span_of(columns_, output));
      ++output;
    }
  }

  // Calls take(values, place) for each tap, in row-major order. `place` is that of the first lane.
  template <class V, class Take>
  FT_INLINE void scan(const T* x, size_t rows, Span span, Take take) const {
    for (size_t row_place = span.first; rows != 0; --rows, row_place += row_step_) {
      size_t place = row_place;
      for (size_t left = span.count; left != 0; --left, place += column_step_)
        take(load_strided<V>(x + place, stride_), place);
    }
  }

  size_t stride() const { return stride_; }
  size_t row_step() const { return row_step_; }

 private:
  const PoolAxis& columns_;
  size_t stride_;
  size_t column_step_;
  size_t row_step_;
  size_t first_whole_;
  size_t end_whole_;
};

// Rows up to this long are first folded into one, which leaves a window only one row of taps.
constexpr size_t kFoldedRow = 4096;

template <class T>
void fold_rows(T* folded, const T* x, size_t rows, size_t row_step, size_t length) {
  const T* carried = x;
  for (size_t row = 1; row < rows; row += 2, carried = folded) {
    const T* next = x + row * row_step;
    const T* after = row + 1 < rows ? next + row_step : next;
    for_lanes<T>(length, [&]<class V>(V, size_t at) {
      store(folded + at, maximum(maximum(load<V>(carried + at), load<V>(next + at)), load<V>(after + at)));
    });
  }
}

template <class T>
void pool_row(const RowWindows<T>& windows, const T* x, size_t rows, size_t width, T* out) {
  alignas(Vector<T>) T folded[kFoldedRow];
  if (std::is_same_v<T, float> && rows > 1 && width <= kFoldedRow) {
    fold_rows(folded, x, rows, windows.row_step(), width);
    x = folded;
    rows = 1;
  }
  windows.for_each([&]<class V>(V, size_t output, Span span) {
    V best = splat<V>(kMinusInfinity<T>);
    windows.template scan<V>(x, rows, span, [&](V values, size_t) { best = maximum(best, values); });
    store(out + output, best);
  });
}

template <class T>
void route_row(const RowWindows<T>& windows, const T* x, size_t rows, const T* of_out, T* of_x) {
  windows.for_each([&]<class V>(V, size_t output, Span span) {
    if (rows == 0 || span.count == 0) return;
    using Places = std::conditional_t<IsVector<V>, u32x4, uint32_t>;
    V best = splat<V>(kMinusInfinity<T>);
    auto winners = splat<Places>(static_cast<uint32_t>(span.first));
    windows.template scan<V>(x, rows, span, [&](V values, size_t place) {
      const auto wins = (values > best) | (values != values);
      best = wins ? values : best;
      winners = wins ? splat<Places>(static_cast<uint32_t>(place)) : winners;
    });
    if constexpr (IsVector<V>) {
      FT_UNROLL for (size_t lane = 0; lane < kLanes<V>; ++lane) {
        of_x[winners[lane] + lane * windows.stride()] += of_out[output + lane];
      }
    } else {
      of_x[winners] += of_out[output];
    }
  });
}

// Forward if `of_x` is null. Tasks take whole planes, since the windows of two rows may overlap.
void run(const MaxPool& job, const void* of_out, void* of_x, void* out) {
  const auto width = static_cast<size_t>(job.columns.inputs);
  const auto height = static_cast<size_t>(job.rows.inputs);
  parallel_ranges(job.planes, 2 * std::min(height * width, kWorkPerTask), [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      const RowWindows<T> windows(job);
      const auto out_width = static_cast<size_t>(job.columns.outputs);
      const auto out_height = static_cast<size_t>(job.rows.outputs);
      for (size_t plane = first; plane < last; ++plane) {
        for (size_t row = 0; row < out_height; ++row) {
          const Span rows = span_of(job.rows, row);
          const size_t source = (plane * height + rows.first) * width;
          const size_t target = (plane * out_height + row) * out_width;
          const T* x = static_cast<const T*>(job.x) + source;
          if (of_x == nullptr) {
            pool_row(windows, x, rows.count, width, static_cast<T*>(out) + target);
          } else {
            route_row(windows, x, rows.count, static_cast<const T*>(of_out) + target, static_cast<T*>(of_x) + source);
          }
        }
      }
    });
  });
}

}  // namespace

void max_pool(const MaxPool& job, void* out) { run(job, nullptr, nullptr, out); }

void max_pool_backward(const MaxPool& job, const void* of_out, void* of_x) { run(job, of_out, of_x, nullptr); }

}  // namespace ft::kernels
