#include "kernels/reduce/softmax.h"

#include <algorithm>

#include "kernels/math/exp_nonpositive.h"

namespace ft::kernels {
namespace {

using namespace math;

constexpr size_t kWidth = kLanes<f32x4>;
// Rows shorter than this are taken four at a time, one in each lane.
constexpr size_t kShortRow = 48;
// How many elements are summed in float32 before the sum is widened.
constexpr size_t kStretch = 256;

FT_INLINE float max_lane(f32x4 x) {
  return fold_lanes(x, [](float a, float b) { return greater(a, b); });
}

// The last `count` < 4 elements of a row, followed by -Infinity, whose exp is 0.
FT_INLINE f32x4 load_tail(const float* source, size_t count) {
  return f32x4{source[0], count > 1 ? source[1] : -kInfinity, count > 2 ? source[2] : -kInfinity, -kInfinity};
}

FT_INLINE void store_tail(float* target, f32x4 x, size_t count) {
  target[0] = x[0];
  if (count > 1) target[1] = x[1];
  if (count > 2) target[2] = x[2];
}

// out[i] = f(load), where load(row) gives the vector at i of any row of that length.
template <size_t kUnrolled, class Function>
FT_INLINE void map_row(float* out, size_t length, Function function) {
  size_t i = 0;
  const auto step = [&]() __attribute__((always_inline)) {
    store(out + i, function([&](const float* row) { return load<f32x4>(row + i); }));
    i += kWidth;
  };
  while (i + kUnrolled * kWidth <= length) {
    FT_UNROLL for (size_t repeat = 0; repeat < kUnrolled; ++repeat) step();
  }
  while (i + kWidth <= length) step();
  if (i < length)
    store_tail(out + i, function([&](const float* row) { return load_tail(row + i, length - i); }), length - i);
}

// A peak's power is 1, beside which small ones would round away. So for the logarithm it is left out of the sum, and
// peaks are counted instead.
FT_INLINE f32x4 unless_peak(f32x4 gap, f32x4 power, f32x4& peaks) {
  const auto is_peak = gap == 0;
  peaks += is_peak ? constant<1.0F>() : f32x4{};
  return is_peak ? f32x4{} : power;
}

void short_rows(float* out, const float* in, size_t rows, size_t length, bool takes_log) {
  f32x4 columns[kShortRow];
  for (size_t row = 0; row < rows; row += kWidth) {
    // Lanes past the last row repeat it.
    size_t starts[kWidth];
    FT_UNROLL for (size_t lane = 0; lane < kWidth; ++lane) starts[lane] = std::min(row + lane, rows - 1) * length;
    f32x4 peak = constant<-kInfinity>();
    for (size_t i = 0; i < length; ++i) {
      columns[i] = f32x4{in[starts[0] + i], in[starts[1] + i], in[starts[2] + i], in[starts[3] + i]};
      peak = greater(peak, columns[i]);
    }
    f32x4 sum{};
    f32x4 other_peaks = constant<-1.0F>();
    for (size_t i = 0; i < length; ++i) {
      const f32x4 gap = columns[i] - peak;
      const f32x4 power = exp_nonpositive(gap);
      columns[i] = takes_log ? gap : power;
      sum += takes_log ? unless_peak(gap, power, other_peaks) : power;
    }
    const f32x4 factor = takes_log ? constant<1.0F>() : constant<1.0F>() / sum;
    const f32x4 offset = takes_log ? -log1p(sum + other_peaks) : f32x4{};
    for (size_t i = 0; i < length; ++i) {
      const f32x4 result = madd(columns[i], factor, offset);
      FT_UNROLL for (size_t lane = 0; lane < kWidth; ++lane) out[starts[lane] + i] = result[lane];
    }
  }
}

// Skips NaN, which reaches the whole row through its sum.
float row_max(const float* in, size_t length) {
  const f32x4 lowest = constant<-kInfinity>();
  f32x4 peaks[4] = {lowest, lowest, lowest, lowest};
  for (; length >= 4 * kWidth; length -= 4 * kWidth, in += 4 * kWidth) {
    FT_UNROLL for (size_t i = 0; i < 4; ++i) peaks[i] = greater(peaks[i], load<f32x4>(in + i * kWidth));
  }
  f32x4 peak = greater(greater(peaks[0], peaks[1]), greater(peaks[2], peaks[3]));
  for (; length >= kWidth; length -= kWidth, in += kWidth) peak = greater(peak, load<f32x4>(in));
  return max_lane(length == 0 ? peak : greater(peak, load_tail(in, length)));
}

template <bool kTakesLog>
void long_rows(float* out, const float* in, size_t rows, size_t length) {
  // The logarithm needs only the sum of the powers, and `out` may be `in`.
  float discarded[kStretch];
  const ExpNonpositive exp_of;
  float peak = row_max(in, length);
  for (; rows != 0; --rows, in += length, out += length) {
    // Finding the next row's maximum here hides the wait for its memory behind the arithmetic.
    const float* next = rows > 1 ? in + length : in;
    f32x4 next_peak = constant<-kInfinity>();
    const auto shift = splat<f32x4>(peak);
    double total = 0;
    double other_peaks = -1;
    for (size_t done = 0; done < length; done += kStretch) {
      f32x4 sum{};
      f32x4 peaks{};
      const float* values = in + done;
      const float* next_values = next + done;
      map_row<kTakesLog ? 2 : 4>(kTakesLog ? discarded : out + done, std::min(kStretch, length - done),
                                 [&](auto at) __attribute__((always_inline)) {
                                   next_peak = greater(next_peak, at(next_values));
                                   const f32x4 gap = at(values) - shift;
                                   const f32x4 power = exp_of(gap);
                                   sum += kTakesLog ? unless_peak(gap, power, peaks) : power;
                                   return power;
                                 });
      total += sum_lanes(sum);
      other_peaks += sum_lanes(peaks);
    }
    if constexpr (kTakesLog) {
      const auto log_total = static_cast<float>(std::log1p(total + other_peaks));
      map_row<2>(out, length, [&](auto at) { return at(in) - shift - log_total; });
    } else {
      const auto factor = splat<f32x4>(1 / static_cast<float>(total));
      map_row<4>(out, length, [&](auto at) { return at(out) * factor; });
    }
    peak = max_lane(next_peak);
  }
}

}  // namespace

void softmax_rows(float* out, const float* in, size_t rows, size_t length, bool takes_log) {
  if (length < kShortRow) return short_rows(out, in, rows, length, takes_log);
  if (rows != 0) (takes_log ? long_rows<true> : long_rows<false>)(out, in, rows, length);
}

}  // namespace ft::kernels
