#include "ops/resample.h"

#include <algorithm>

#include "base/checked.h"
#include "core/map.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/record.h"
#include "ops/reductions.h"

namespace ft {
namespace {

using kernels::Taps;

kernels::Resampling plan(const Dims& shape, int axis, const Tensor& taps, const Tensor& weights) {
  return {weights.dtype(),
          static_cast<size_t>(shape.sub(0, axis).product()),
          static_cast<size_t>(shape[axis]),
          static_cast<size_t>(taps.dim(0)),
          static_cast<size_t>(shape.sub(axis + 1, shape.size()).product()),
          taps.data<Taps>(),
          weights.data(),
          static_cast<size_t>(weights.dim(1))};
}

}  // namespace

Taps taps_within(int64_t first, int64_t end, int64_t size) {
  first = std::clamp<int64_t>(first, 0, size - 1);
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(std::clamp(end, first + 1, size) - first)};
}

Tensor resample(const Tensor& x, int axis, int64_t outputs, int64_t weights_per_output, FilterDesign design) {
  // Taps are added one after another, so longer sums would drift in float32.
  constexpr uint32_t kMostNarrowTaps = 512;
  DType dtype = working_float(x.dtype());
  Tensor result = Tensor::empty(x.shape().with(axis, outputs), dtype);
  const int64_t designed = result.size() == 0 ? 0 : outputs;
  const Tensor taps = Tensor::empty({designed, 2}, DType::kUint32);
  Tensor weights = zeros({designed, weights_per_output}, DType::kFloat64);
  for (int64_t output = 0; output < designed; ++output) {
    taps.data<Taps>()[output] = design(output, weights.data<double>() + output * weights_per_output);
    if (taps.data<Taps>()[output].count > kMostNarrowTaps) dtype = DType::kFloat64;
  }
  if (dtype != result.dtype()) result = Tensor::empty(result.shape(), dtype);
  weights = dense(weights, dtype);
  if (designed != 0) kernels::resample(plan(x.shape(), axis, taps, weights), dense(x, dtype).data(), result.data());
  return record("resample", std::move(result), {x, taps, weights}, {static_cast<double>(axis)});
}

Tensor resample_backward(const Tensor& gradient, const Dims& input_shape, const Tensor& taps, const Tensor& weights,
                         int axis) {
  Tensor result = zeros(input_shape, weights.dtype());
  kernels::resample_backward(plan(input_shape, axis, taps, weights), dense(gradient).data(), result.data());
  return result;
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
