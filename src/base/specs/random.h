// What fixes the values of a random tensor, on any device.
#pragma once

#include <cstdint>

namespace ft {

// The seed is Philox's key. Its counter is {block, attempt, low half of call, high half of call}.
struct RandomStream {
  uint64_t seed;
  uint64_t call;
};

// low + (high - low) * u, kept from `least` to `most`. Each u has 53 random bits, or else 32.
struct UniformRange {
  double low;
  double high;
  double least;
  double most;
  bool has_53_bits;
};

}  // namespace ft
