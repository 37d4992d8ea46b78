#include "kernels/softmax.h"

#include <algorithm>

#include "kernels/exp_nonpositive.h"

namespace ft::kernels {
namespace {

using namespace math;

constexpr size_t kWidth = kLanes<f32x4>;
// Rows shorter than this are taken four at a time, one in each lane.
constexpr size_t kShortRow = 24;
// How many elements are summed in float32 before the sum is widened.
constexpr size_t kStretch = 512;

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

// out = f(in), in place or not.
template <class Function>
FT_INLINE void map_row(float* out, const float* in, size_t length, Function function) {
  for (; length >= 4 * kWidth; length -= 4 * kWidth, in += 4 * kWidth, out += 4 * kWidth) {
    FT_UNROLL for (size_t i = 0; i < 4 * kWidth; i += kWidth) store(out + i, function(load<f32x4>(in + i)));
  }
  for (; length >= kWidth; length -= kWidth, in += kWidth, out += kWidth) store(out, function(load<f32x4>(in)));
  if (length != 0) store_tail(out, function(load_tail(in, length)), length);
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
    for (size_t i = 0; i < length; ++i) {
      const f32x4 gap = columns[i] - peak;
      const f32x4 power = exp_nonpositive(gap);
      columns[i] = takes_log ? gap : power;
      sum += power;
    }
    const f32x4 factor = takes_log ? constant<1.0F>() : constant<1.0F>() / sum;
    const f32x4 offset = takes_log ? -log(sum) : f32x4{};
    for (size_t i = 0; i < length; ++i) {
      const f32x4 result = madd(columns[i], factor, offset);
      FT_UNROLL for (size_t lane = 0; lane < kWidth; ++lane) out[starts[lane] + i] = result[lane];
    }
  }
}

}  // namespace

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

float exp_row(float* out, const float* in, size_t length, float shift) {
  const auto shifts = splat<f32x4>(shift);
  f64x2 total{};
  for (size_t done = 0; done < length; done += kStretch) {
    f32x4 sum{};
    map_row(out + done, in + done, std::min(kStretch, length - done), [&](f32x4 x) __attribute__((always_inline)) {
      const f32x4 power = exp_nonpositive(x - shifts);
      sum += power;
      return power;
    });
    total += widen_low(sum) + widen_high(sum);
  }
  return static_cast<float>(sum_lanes(total));
}

void softmax_rows(float* out, const float* in, size_t rows, size_t length, bool takes_log) {
  if (length < kShortRow) return short_rows(out, in, rows, length, takes_log);
  for (; rows != 0; --rows, in += length, out += length) {
    const float peak = row_max(in, length);
    if (takes_log) {
      // The powers go to scratch, since `out` may be `in`.
      float powers[kStretch];
      double sum = 0;
      for (size_t done = 0; done < length; done += kStretch)
        sum += exp_row(powers, in + done, std::min(kStretch, length - done), peak);
      const auto log_sum = static_cast<float>(std::log(sum));
      map_row(out, in, length, [&](f32x4 x) { return x - peak - log_sum; });
    } else {
      const auto factor = splat<f32x4>(1 / exp_row(out, in, length, peak));
      map_row(out, out, length, [&](f32x4 x) { return x * factor; });
    }
  }
}

}  // namespace ft::kernels
