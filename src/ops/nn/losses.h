// Losses and dropout, as PyTorch defines them. `reduction` is "mean", "sum" or "none".
#pragma once

#include <optional>
#include <string_view>

#include "ops/common/operand.h"
#include "ops/create/random.h"

namespace ft {

// Classes lie along axis 1, or the only axis. Integer targets are classes, and float ones probabilities.
// `weight` may be none.
Tensor cross_entropy(const Tensor& logits, Indices targets, const Tensor& weight, std::optional<int64_t> ignore_index,
                     double smoothing, std::string_view reduction);

Tensor mse_loss(const Tensor& x, const Operand& target, std::string_view reduction);

// Either weight may be none.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Operand& target, const Tensor& weight,
                                        const Tensor& positive_weight, std::string_view reduction);

Tensor dropout(const RandomKey& key, const Tensor& x, double probability);

}  // namespace ft
