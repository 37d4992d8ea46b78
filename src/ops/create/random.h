// Random tensors. Each element depends on the key and its own position alone, so the values are the
// same for every binary, CPU and thread count.
#pragma once

#include <optional>

#include "core/scalar.h"

namespace ft {

// What an Rng (web/functions/rng.ts) hands to one op: the low and high 32 bits of its seed, and how
// many keys it has handed out before.
using RandomKey = Dims;

// From `low` up to, and not including, `high`.
Tensor uniform(const RandomKey& key, const Dims& shape, double low, double high, DType dtype);
Tensor normal(const RandomKey& key, const Dims& shape, double mean, double deviation, DType dtype);
// Integers from `low` up to, and not including, `high`.
Tensor randint(const RandomKey& key, const Scalar& low, const Scalar& high, const Dims& shape, DType dtype);
// 0 ... count - 1 as int32, shuffled.
Tensor permutation(const RandomKey& key, int64_t count);
// int32 indices into the last axis, drawn with the probabilities softmax(logits). That axis is
// dropped, or with `samples` replaced by one of that many independent draws.
Tensor categorical(const RandomKey& key, const Tensor& logits, std::optional<int64_t> samples);

}  // namespace ft
