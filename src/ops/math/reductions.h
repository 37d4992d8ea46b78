// Reductions over any set of axes. Without axes, they reduce all.
#pragma once

#include <optional>

#include "ops/common/operand.h"
#include "ops/common/out.h"
#include "primitives/reductions.h"

namespace ft {

using primitives::Reduction;

Tensor reduce(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false,
              Out out = {});

inline Tensor sum(const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false) {
  return reduce(Reduction::kSum, x, axes, keepdims);
}
inline Tensor mean(const Tensor& x, const std::optional<Dims>& axes = {}, bool keepdims = false) {
  return reduce(Reduction::kMean, x, axes, keepdims);
}

// With what a variance takes from the count that it divides by.
Tensor reduce_with(Reduction reduction, const Tensor& x, const std::optional<Dims>& axes, bool keepdims,
                   double correction, Out out = {});

// The lines of a tensor along some axes, as the rows of a matrix.
Tensor lines_as_rows(const Tensor& x, AxisSet axes);

Tensor allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan);

// The vector norm of any order, the infinities included.
Tensor norm(const Tensor& x, const std::optional<Dims>& axes, bool keepdims, double order, Out out = {});

}  // namespace ft
