#pragma once

#include <optional>

#include "core/tensor.h"

namespace ft {

// Turns pairs among the first `depth` features of [..., length, features]. The last two may be none.
Tensor rotary_embedding(const Tensor& x, int64_t offset, double base, bool is_interleaved, std::optional<int64_t> depth,
                        const Tensor& positions = {}, const Tensor& frequencies = {});

}  // namespace ft
