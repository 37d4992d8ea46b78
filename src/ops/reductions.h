// Reductions over any set of axes. Without axes, they reduce all.
//
// Each differentiable one records {x}, with an AxisSet as its first attribute, under the rule "sum",
// "mean", "nansum", "nanmean", "prod", "logsumexp", "extreme" (min, max, nanmin and nanmax), "norm"
// (Euclidean), "var" or "std". The last two add the correction. The recorded result may or may not
// have kept its reduced axes: reshape it, and its gradient, to `kept_shape`.
#pragma once

#include <optional>

#include "ops/operand.h"

namespace ft {

// Bit i stands for axis i.
using AxisSet = uint32_t;

AxisSet axis_set(const std::optional<Dims>& axes, int rank);
Dims axes_in(AxisSet axes);
// `shape` with size one at each of the axes.
Dims kept_shape(const Dims& shape, AxisSet axes);
// The same, or without those axes.
Dims result_shape(const Dims& shape, AxisSet axes, bool keepdims);
// How many elements go into each result.
int64_t reduced_count(const Dims& shape, AxisSet axes);

// The dtype of a sum or a product.
DType sum_dtype(DType dtype);

enum class Reduction : uint8_t {
  kSum,
  kNansum,
  kProd,
  kMean,
  kNanmean,
  kLogsumexp,
  kMin,
  kMax,
  kNanmin,
  kNanmax,
  kArgmin,
  kArgmax,
  kAny,
  kAll,
  kCountNonzero,
};

Tensor reduce(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false,
              Out out = {});

inline Tensor sum(const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false) {
  return reduce(Reduction::kSum, x, axes, keepdims);
}
inline Tensor mean(const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false) {
  return reduce(Reduction::kMean, x, axes, keepdims);
}

enum class Spread : uint8_t { kVariance, kDeviation };

// Divides by the count less `correction`.
Tensor spread(Spread measure, const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double correction,
              Out out = {});

// The vector norm of any order, the infinities included.
Tensor norm(const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double order, Out out = {});

}  // namespace ft
