#pragma once

#include <optional>
#include <span>

#include "core/tensor.h"

namespace ft {

// Joins along an existing axis, in the dtype that all promote to. Without an axis, flattens first.
Tensor concat(std::span<const Tensor> parts, std::optional<int64_t> axis);
// Joins along a new axis.
Tensor stack(std::span<const Tensor> parts, int64_t axis);

}  // namespace ft
