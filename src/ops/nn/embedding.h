#pragma once

#include <optional>

#include "ops/common/operand.h"
#include "ops/nn/packing.h"

namespace ft {

// The rows of `weight` that `indices` name. No gradient reaches the padding row.
Tensor embedding(Indices indices, const LayerWeight& weight, std::optional<int64_t> padding_row);

}  // namespace ft
