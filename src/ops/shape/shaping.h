// Copies that repeat, shift, surround or blank elements. All are composed of other ops.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/scalar.h"

namespace ft {

// The shorter of x's shape and `repeats` gains leading ones.
Tensor tile(const Tensor& x, const Dims& repeats);
// Without an axis, these flatten first.
Tensor repeat(const Tensor& x, int64_t count, std::optional<int64_t> axis);
// The counts broadcast to the entries of the axis.
Tensor repeat_each(const Tensor& x, const Tensor& counts, std::optional<int64_t> axis);
// Shifts and axes pair up, and a single one serves all. Without axes, rolls the flattened elements.
Tensor roll(const Tensor& x, const Dims& shifts, const std::optional<Dims>& axes);

// `widths` has one entry, or one for each axis: {both} or {before, after}. The modes are NumPy's
// constant, edge, reflect, symmetric and wrap. Only the first takes a value, by default zero.
Tensor pad(const Tensor& x, std::span<const Dims> widths, std::string_view mode, const std::optional<Scalar>& value);

// Each matrix with zeros above, or below, the diagonal that lies `offset` above the main one.
Tensor tril(const Tensor& x, int64_t offset);
Tensor triu(const Tensor& x, int64_t offset);
// The matrix with a vector on that diagonal, or that diagonal of a matrix.
Tensor diag(const Tensor& x, int64_t offset);

// With `is_cartesian`, the first vector runs along axis 1 and the second along axis 0.
std::vector<Tensor> meshgrid(std::span<const Tensor> vectors, bool is_cartesian);

}  // namespace ft
