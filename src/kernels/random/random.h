// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and distributions over it. No relaxed
// instruction is used, so that every binary and CPU gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/specs/random.h"

namespace ft::kernels {

// Each of these writes the stream's values from the `first` on. Both that and `count` are multiples of this.
inline constexpr size_t kRandomGroup = 4;
void random_uniform(const RandomStream& stream, const UniformRange& range, double* out, size_t first, size_t count);
void random_normal(const RandomStream& stream, double mean, double deviation, double* out, size_t first, size_t count);

// The value at `index` of a stream of integers from 0 to `largest`, all equally likely.
uint64_t random_integer(const RandomStream& stream, uint32_t index, uint64_t largest);

void random_permutation(const RandomStream& stream, uint32_t* out, size_t count);

// Replaces logits with the running sums of their weights. False if they give no distribution.
bool accumulate_weights(double* logits, size_t count);
// The value at `index` of a stream of positions drawn from such sums.
uint32_t random_category(const RandomStream& stream, uint32_t index, const double* sums, size_t count);

}  // namespace ft::kernels
