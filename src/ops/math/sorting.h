// Sorting and searching. NaN sorts after every number, and strings sort by their bytes. Indices are
// int32. Values are gathered by indices, which is also how they get their gradients.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ops/common/operand.h"

namespace ft {

// Stable in both directions. Without an axis, flattens first.
Tensor argsort(const Tensor& x, std::optional<int64_t> axis, bool is_descending = false);
Tensor sort(const Tensor& x, std::optional<int64_t> axis, bool is_descending = false);
// The values, in order, and their indices.
std::vector<Tensor> topk(const Tensor& x, int64_t count, int64_t axis, bool takes_largest);

// `side` is "left" or "right".
Tensor searchsorted(const Tensor& sorted, const Operand& values, std::string_view side);
Tensor isin(const Tensor& x, const Operand& candidates);

// The indices of the elements that are not zero: a vector for each axis.
std::vector<Tensor> nonzero(const Tensor& x);

// The distinct values in order, followed by those of these that are asked for: where each first
// occurs, which of them each element is, and how often each occurs.
std::vector<Tensor> unique(const Tensor& x, bool wants_indices, bool wants_inverse, bool wants_counts);

}  // namespace ft
