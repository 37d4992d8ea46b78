#include "kernels/nn/max_pool.h"

#include <algorithm>

#include "base/parallel.h"
#include "kernels/common/lanes.h"
#include "kernels/nn/pool_windows.h"

namespace ft::kernels {
namespace {

using namespace pooling;
using namespace simd;

// The larger, or a NaN if either is one, in three instructions.
FT_INLINE f32x4 maximum(f32x4 a, f32x4 b) {
  return std::bit_cast<f32x4>(std::bit_cast<i32x4>(greater(a, b)) | std::bit_cast<i32x4>(greater(b, a)));
}

// Where `challenger` takes over from the best so far.
template <class V>
FT_INLINE auto beats(V challenger, V best) {
  return (challenger > best) | (challenger != challenger);
}

FT_INLINE f32x4 even_lanes(f32x4 low, f32x4 high) { return __builtin_shufflevector(low, high, 0, 2, 4, 6); }
FT_INLINE f32x4 odd_lanes(f32x4 low, f32x4 high) { return __builtin_shufflevector(low, high, 1, 3, 5, 7); }

// For windows that halve a band of one to three rows.
template <bool kIsThreeWide>
FT_INLINE void pool_halving(const Band<float>& band, size_t width, size_t outputs, float* out) {
  const float* top = band.x;
  const float* middle = top + band.rows / 2 * band.row_step;
  const float* bottom = top + (band.rows - 1) * band.row_step;
  const auto column_maxima = [&](size_t at) {
    const f32x4 outer = maximum(load<f32x4>(top + at), load<f32x4>(bottom + at));
    return kIsThreeWide ? maximum(outer, load<f32x4>(middle + at)) : outer;
  };
  const size_t count = width / 2;
  auto previous = splat<f32x4>(kMinusInfinity<float>);
  for (size_t output = 0; output < count; output += 4) {
    if (output + 4 > count) {
      // The last vector overlaps the one before.
      output = count - 4;
      if (kIsThreeWide) previous = splat<f32x4>(column_maxima(2 * output - 1)[0]);
    }
    const f32x4 low = column_maxima(2 * output);
    const f32x4 high = column_maxima(2 * output + 4);
    const f32x4 odd = odd_lanes(low, high);
    f32x4 best = maximum(even_lanes(low, high), odd);
    if (kIsThreeWide) best = maximum(best, __builtin_shufflevector(previous, odd, 3, 4, 5, 6));
    previous = odd;
    store(out + output, best);
  }
  if (outputs == count) return;
  // An odd width has one more window, which the end of the row cuts short.
  const f32x4 last = column_maxima(width - 4);
  out[count] = (kIsThreeWide ? maximum(last, __builtin_shufflevector(last, last, 2, 2, 2, 2)) : last)[3];
}

// The gradient of 2 x 2 windows that do not overlap. Returns how many outputs it covered.
FT_INLINE size_t route_halving(const Band<float>& band, size_t width, const float* of_out, float* of_x) {
  const size_t count = width / 2;
  for (size_t next = 0; next < count; next += 4) {
    const size_t output = std::min(next, count - 4);
    i32x4 wins[4];
    auto best = splat<f32x4>(kMinusInfinity<float>);
    FT_UNROLL for (size_t tap = 0; tap < 4; ++tap) {
      const float* row = band.x + tap / 2 * band.row_step + 2 * output;
      const f32x4 values = (tap % 2 == 0 ? even_lanes : odd_lanes)(load<f32x4>(row), load<f32x4>(row + 4));
      wins[tap] = beats(values, best);
      best = tap == 0 ? values : maximum(best, values);
    }
    // The last tap that took over keeps the gradient.
    auto left = load<i32x4>(of_out + output);
    FT_UNROLL for (size_t row = 2; row-- > 0;) {
      const i32x4 odd = left & wins[2 * row + 1];
      const i32x4 even = row == 0 ? left ^ odd : (left ^ odd) & wins[2];
      left ^= odd | even;
      float* target = of_x + row * band.row_step + 2 * output;
      store(target, __builtin_shufflevector(even, odd, 0, 4, 1, 5));
      store(target + 4, __builtin_shufflevector(even, odd, 2, 6, 3, 7));
    }
  }
  return count;
}

// Any windows, side by side in the lanes of V. Writes `out` if `of_x` is null, and else adds to that.
template <class V, class T>
FT_INLINE void search(const Band<T>& band, const Windows& columns, size_t output, const T* of_out, T* of_x, T* out) {
  using Places = std::conditional_t<IsVector<V>, u32x4, uint32_t>;
  const Span span = columns.span(output);
  const size_t stride = columns.stride;
  const size_t dilation = columns.dilation;
  V best = splat<V>(kMinusInfinity<T>);
  auto winners = splat<Places>(static_cast<uint32_t>(span.first));
  for (size_t row = 0; row < band.rows; ++row) {
    for (size_t left = span.count, place = span.first + row * band.row_step; left != 0; --left, place += dilation) {
      const V values = load_strided<V>(band.x + place, stride);
      const auto wins = beats(values, best);
      best = wins ? values : best;
      winners = wins ? splat<Places>(static_cast<uint32_t>(place)) : winners;
    }
  }
  if (band.places != nullptr) {
    winners += static_cast<uint32_t>(band.origin);
    if constexpr (IsVector<V>) winners += u32x4{0, 1, 2, 3} * static_cast<uint32_t>(stride);
    store(band.places + output, band.rows != 0 && span.count != 0 ? winners : Places{});
  }
  if (of_x == nullptr) return store(out + output, best);
  if constexpr (IsVector<V>) {
    FT_UNROLL for (size_t lane = 0; lane < 4; ++lane) of_x[winners[lane] + lane * stride] += of_out[output + lane];
  } else if (span.count != 0) {
    of_x[winners] += of_out[output];
  }
}

template <class T>
[[gnu::noinline]] void search_between(size_t output, size_t end, const Band<T>& band, const Windows& columns,
                                      const T* of_out, T* of_x, T* out) {
  if (of_x != nullptr && band.rows == 0) return;
  while (output < end) {
    if constexpr (std::is_same_v<T, float>) {
      for (; columns.are_whole(output, 4); output += 4) search<f32x4>(band, columns, output, of_out, of_x, out);
    }
    if (output < end) search<T>(band, columns, output++, of_out, of_x, out);
  }
}

// Other windows, in two steps: the maxima of the band's columns go into a padded line, and the windows run along that.
class PaddedLine {
 public:
  FT_COMPACT explicit PaddedLine(const Windows& columns) : columns_(columns) {
    const PoolAxis& axis = columns.axis;
    const int64_t length =
        std::max(axis.padding + axis.inputs, (axis.outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1);
    suits_ = axis.outputs >= 4 && axis.inputs >= 4 && length <= int64_t{kCapacity};
    if (suits_) std::fill_n(line_, length, kMinusInfinity<float>);
  }

  // Returns how many outputs it wrote.
  [[gnu::noinline]] size_t pool(const Band<float>& band, float* out) {
    size_t first = 0;
    size_t end = columns_.outputs;
    const float* source = line_;
    if (suits_ && band.rows != 0) {
      sweep(line_ + columns_.padding, columns_.inputs, band.x, 1, band.rows, band.row_step);
    } else {
      // A single row that is too long for the line serves in its place, for the windows that touch no padding.
      first = columns_.first_whole;
      end = std::min(end, columns_.end_whole);
      if (band.rows != 1 || end < first + 4) return 0;
      search_between<float>(0, first, band, columns_, nullptr, nullptr, out);
      source = band.x + (first * columns_.stride - columns_.padding);
    }
    sweep(out + first, end - first, source, columns_.stride, columns_.kernel, columns_.dilation);
    return end;
  }

 private:
  static constexpr size_t kCapacity = 8192;

  // Two vectors at a time, since each maximum waits for the last. Those at the end overlap the ones before.
  FT_INLINE static void sweep(float* out, size_t count, const float* in, size_t stride, size_t taps, size_t tap_step) {
    for (size_t next = 0; next < count; next += 8) {
      const size_t at[] = {std::min(next, count - 4), std::min(next + 4, count - 4)};
      f32x4 best[2];
      FT_UNROLL for (size_t i = 0; i < 2; ++i) best[i] = load_strided<f32x4>(in + at[i] * stride, stride);
      const float* source = in;
      for (size_t tap = 1; tap < taps; ++tap) {
        source += tap_step;
        FT_UNROLL for (size_t i = 0; i < 2; ++i) {
          best[i] = maximum(best[i], load_strided<f32x4>(source + at[i] * stride, stride));
        }
      }
      FT_UNROLL for (size_t i = 0; i < 2; ++i) store(out + at[i], best[i]);
    }
  }

  const Windows& columns_;
  bool suits_;
  float line_[kCapacity];
};

template <class T>
void run_planes(const MaxPool& job, size_t first, size_t last, const T* of_out, T* of_x, T* out, uint32_t* places) {
  const Windows rows(job.rows);
  const Windows columns(job.columns);
  const size_t width = columns.inputs;
  const bool halves = columns.halves() && places == nullptr;
  const bool is_disjoint = columns.kernel == 2 && rows.kernel == 2 && rows.stride == 2 && rows.dilation == 1;
  [[maybe_unused]] PaddedLine line(columns);
  for (size_t plane = first; plane < last; ++plane) {
    for (size_t row = 0; row < rows.outputs; ++row) {
      const Span span = rows.span(row);
      const size_t source = (plane * rows.inputs + span.first) * width;
      const size_t target = (plane * rows.outputs + row) * columns.outputs;
      const Band<T> band{static_cast<const T*>(job.x) + source, span.count, rows.dilation * width, span.first * width,
                         places != nullptr ? places + target : nullptr};
      size_t done = 0;
      if constexpr (std::is_same_v<T, float>) {
        if (of_x != nullptr) {
          if (halves && is_disjoint && band.rows == 2)
            done = route_halving(band, width, of_out + target, of_x + source);
        } else if (halves && band.rows != 0 && band.rows <= columns.kernel) {
          done = std::min(columns.outputs, (width + 1) / 2);
          columns.kernel == 3 ? pool_halving<true>(band, width, done, out + target)
                              : pool_halving<false>(band, width, done, out + target);
        } else if (places == nullptr) {
          done = line.pool(band, out + target);
        }
      }
      if (done == columns.outputs) continue;
      if (of_x != nullptr) {
        search_between<T>(done, columns.outputs, band, columns, of_out + target, of_x + source, nullptr);
      } else {
        search_between<T>(done, columns.outputs, band, columns, nullptr, nullptr, out + target);
      }
    }
  }
}

// Tasks take whole planes, since the windows of two rows may overlap.
void run(const MaxPool& job, const void* of_out, void* of_x, void* out, uint32_t* places) {
  const auto work = static_cast<size_t>(std::min<int64_t>(job.rows.inputs * job.columns.inputs, kWorkPerTask));
  parallel_ranges(job.planes, 2 * work, [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      run_planes(job, first, last, static_cast<const T*>(of_out), static_cast<T*>(of_x), static_cast<T*>(out), places);
    });
  });
}

}  // namespace

void max_pool(const MaxPool& job, void* out, uint32_t* places) { run(job, nullptr, nullptr, out, places); }

void max_pool_backward(const MaxPool& job, const void* of_out, void* of_x) { run(job, of_out, of_x, nullptr, nullptr); }

}  // namespace ft::kernels
