#include "kernels/nn/max_pool.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The taps of a window that fall on the input.
struct Span {
  size_t first;
  size_t count;
};

[[gnu::noinline]] Span clipped_span(const PoolAxis& axis, size_t output) {
  int64_t first = static_cast<int64_t>(output) * axis.stride - axis.padding;
  const int64_t end = std::min(first + (axis.kernel - 1) * axis.dilation + 1, axis.inputs);
  // Dividing is slow, and seldom needed.
  const bool is_dilated = axis.dilation != 1;
  if (first < 0) first = is_dilated ? first + round_up(-first, axis.dilation) : 0;
  const int64_t extent = std::max<int64_t>(end - first, 0);
  return {static_cast<size_t>(first), static_cast<size_t>(is_dilated ? ceil_div(extent, axis.dilation) : extent)};
}

// A PoolAxis in the width of addresses.
struct Windows {
  explicit Windows(const PoolAxis& given)
      : axis(given),
        inputs(static_cast<size_t>(given.inputs)),
        outputs(static_cast<size_t>(given.outputs)),
        kernel(static_cast<size_t>(given.kernel)),
        stride(static_cast<size_t>(given.stride)),
        padding(static_cast<size_t>(given.padding)),
        dilation(static_cast<size_t>(given.dilation)),
        first_whole(ceil_div(padding, stride)),
        end_whole(static_cast<size_t>(ceil_div(
            std::max<int64_t>(given.inputs + given.padding - (given.kernel - 1) * given.dilation, 0), given.stride))) {}

  // Whether `count` windows from this one on touch no padding.
  bool are_whole(size_t output, size_t count) const { return output >= first_whole && output + count <= end_whole; }

  FT_INLINE Span span(size_t output) const {
    return are_whole(output, 1) ? Span{output * stride - padding, kernel} : clipped_span(axis, output);
  }

  // 2 wide, or 3 wide with a padding of 1, at a stride of 2: what nearly every network uses.
  bool halves() const { return stride == 2 && dilation == 1 && padding <= 1 && kernel == 2 + padding && inputs >= 8; }

  const PoolAxis& axis;
  size_t inputs;
  size_t outputs;
  size_t kernel;
  size_t stride;
  size_t padding;
  size_t dilation;
  size_t first_whole;
  size_t end_whole;
};

// The rows of x that one row of outputs comes from.
template <class T>
struct Band {
  const T* x;
  size_t rows;
  size_t row_step;
};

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

// For windows that halve a band of one to three rows. Returns how many outputs it wrote.
template <bool kIsThreeWide>
FT_INLINE size_t pool_halving(const Band<float>& band, size_t width, float* out) {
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
  return count;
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
  if (of_x == nullptr) return store(out + output, best);
  if constexpr (IsVector<V>) {
    FT_UNROLL for (size_t lane = 0; lane < 4; ++lane) of_x[winners[lane] + lane * stride] += of_out[output + lane];
  } else if (span.count != 0) {
    of_x[winners] += of_out[output];
  }
}

template <class T>
[[gnu::noinline]] void search_from(size_t output, const Band<T>& band, const Windows& columns, const T* of_out, T* of_x,
                                   T* out) {
  if (of_x != nullptr && band.rows == 0) return;
  while (output < columns.outputs) {
    if constexpr (std::is_same_v<T, float>) {
      for (; columns.are_whole(output, 4); output += 4) search<f32x4>(band, columns, output, of_out, of_x, out);
    }
    if (output < columns.outputs) search<T>(band, columns, output++, of_out, of_x, out);
  }
}

template <class T>
void run_planes(const MaxPool& job, size_t first, size_t last, const T* of_out, T* of_x, T* out) {
  const Windows rows(job.rows);
  const Windows columns(job.columns);
  const size_t width = columns.inputs;
  const bool halves = columns.halves();
  const bool is_disjoint = columns.kernel == 2 && rows.kernel == 2 && rows.stride == 2 && rows.dilation == 1;
  for (size_t plane = first; plane < last; ++plane) {
    for (size_t row = 0; row < rows.outputs; ++row) {
      const Span span = rows.span(row);
      const size_t source = (plane * rows.inputs + span.first) * width;
      const size_t target = (plane * rows.outputs + row) * columns.outputs;
      const Band<T> band{static_cast<const T*>(job.x) + source, span.count, rows.dilation * width};
      size_t done = 0;
      if constexpr (std::is_same_v<T, float>) {
        if (of_x != nullptr) {
          if (halves && is_disjoint && band.rows == 2)
            done = route_halving(band, width, of_out + target, of_x + source);
        } else if (halves && band.rows != 0 && band.rows <= columns.kernel) {
          done = columns.kernel == 3 ? pool_halving<true>(band, width, out + target)
                                     : pool_halving<false>(band, width, out + target);
        }
      }
      if (done == columns.outputs) continue;
      if (of_x != nullptr) {
        search_from<T>(done, band, columns, of_out + target, of_x + source, nullptr);
      } else {
        search_from<T>(done, band, columns, nullptr, nullptr, out + target);
      }
    }
  }
}

// Tasks take whole planes, since the windows of two rows may overlap.
void run(const MaxPool& job, const void* of_out, void* of_x, void* out) {
  const auto work = static_cast<size_t>(std::min<int64_t>(job.rows.inputs * job.columns.inputs, kWorkPerTask));
  parallel_ranges(job.planes, 2 * work, [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      run_planes(job, first, last, static_cast<const T*>(of_out), static_cast<T*>(of_x), static_cast<T*>(out));
    });
  });
}

}  // namespace

void max_pool(const MaxPool& job, void* out) { run(job, nullptr, nullptr, out); }

void max_pool_backward(const MaxPool& job, const void* of_out, void* of_x) { run(job, of_out, of_x, nullptr); }

}  // namespace ft::kernels
