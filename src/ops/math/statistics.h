// Quantiles and counts, all composed of other ops.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/common/out.h"

namespace ft {

Tensor median(const Tensor& x, const std::optional<Dims>& axes, bool keepdims, Out out = {});
// With `is_list`, a new first axis runs through the levels; otherwise there is exactly one. The methods
// are NumPy's linear, lower, higher, nearest and midpoint.
Tensor quantile(const Tensor& x, std::span<const double> levels, bool is_list, const std::optional<Dims>& axes,
                bool keepdims, std::string_view method, Out out = {});

// `weights` may be none.
Tensor bincount(const Tensor& x, const Tensor& weights, int64_t least_length);

// The counts and the edges. `range` is empty, for that of the values, or two numbers.
std::vector<Tensor> histogram(const Tensor& x, int64_t bins, std::span<const double> range, const Tensor& weights,
                              bool is_density);
std::vector<Tensor> histogram_between(const Tensor& x, const Tensor& edges, const Tensor& weights, bool is_density);

}  // namespace ft
