#include "ops/nn/resample.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/reductions.h"
#include "ops/shape/copying.h"

namespace ft {
Taps taps_within(int64_t first, int64_t end, int64_t size) {
  first = std::clamp<int64_t>(first, 0, size - 1);
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(std::clamp(end, first + 1, size) - first)};
}

double filter_weight(int radius, double sharpness, double offset) {
  const double x = std::abs(offset);
  if (x >= radius) return 0;
  if (radius == 1) return 1 - x;
  return x < 1 ? ((sharpness + 2) * x - (sharpness + 3)) * x * x + 1 : sharpness * (((x - 5) * x + 8) * x - 4);
}

Tensor resample(const Tensor& x, int axis, int64_t outputs, int64_t weights_per_output, FilterDesign design,
                int64_t dilation) {
  // Taps are added one after another, so longer sums would drift in float32.
  constexpr uint32_t kMostNarrowTaps = 512;
  DType dtype = working_float(x.dtype());
  const Dims shape = x.shape().with(axis, outputs);
  const int64_t designed = element_count(shape) == 0 ? 0 : outputs;
  Tensor taps;
  const Tensor weights = from_host({designed, weights_per_output}, DType::kFloat64, [&](void* weight_table) {
    taps = from_host({designed, 2}, DType::kUint32, [&](void* tap_table) {
      for (int64_t output = 0; output < designed; ++output) {
        double* own = static_cast<double*>(weight_table) + output * weights_per_output;
        std::fill_n(own, weights_per_output, 0.0);
        const Taps found = static_cast<Taps*>(tap_table)[output] = design(output, own);
        if (found.count > kMostNarrowTaps) dtype = DType::kFloat64;
      }
    });
  });
  return run(primitives::Resample{axis, dilation}, {x, taps, dense(weights, dtype)}, Tensor::empty(shape, dtype));
}

Tensor adaptive_average(const Tensor& x, const Dims& sizes) {
  const int first_axis = x.rank() - sizes.size();
  if (sizes == Dims::filled(sizes.size(), 1)) {
    return as_dtype(mean(x, Dims::iota(x.rank()).sub(first_axis, x.rank()), true), float_dtype(x.dtype()));
  }
  Tensor result = x;
  for (int axis = first_axis; axis < x.rank(); ++axis) {
    const int64_t inputs = x.dim(axis);
    const int64_t outputs = sizes[axis - first_axis];
    result = resample(result, axis, outputs, 1, [&](int64_t output, double* weight) {
      const Taps taps = taps_within(output * inputs / outputs, ceil_div((output + 1) * inputs, outputs), inputs);
      *weight = 1.0 / taps.count;
      return taps;
    });
  }
  return as_dtype(result, float_dtype(x.dtype()));
}

}  // namespace ft
