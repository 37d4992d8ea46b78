#pragma once

#include <optional>

#include "core/tensor.h"

namespace ft {

// Turns pairs among the first `depth` features of [..., length, features].
Tensor rotary_embedding(const Tensor& x, int64_t offset, double base, bool is_interleaved,
                        std::optional<int64_t> depth);

// The same by given angles, [length, pairs], whose dtype the result has.
// Rule "rotate": inputs {x, cosines, sines}, attributes {is_interleaved}.
Tensor rotate(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool is_interleaved);

}  // namespace ft
