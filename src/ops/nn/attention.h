#pragma once

#include <optional>

#include "core/tensor.h"

namespace ft {

// On [..., heads, length, depth]. The leading axes broadcast, and k and v may have any number of
// heads that divides q's. The mask may be none. The result has q's float dtype.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask, bool is_causal,
                 bool aligns_last, std::optional<double> scale);

// Checks the operands as `attention` does, and gives `[batch, heads, queries, keys]`.
Dims attention_scores_shape(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask);

}  // namespace ft
