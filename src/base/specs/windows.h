// Which inputs each output of a convolution, a pooling or a resampling reads.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ft {

// Along one axis, output o and tap t meet input o * stride + t * dilation - padding. Outside the
// input there are zeros. The padding may be negative.
struct Window {
  size_t input;
  size_t output;
  size_t taps;
  size_t stride;
  size_t dilation;
  int64_t padding;

  uint64_t reach() const { return uint64_t{taps - 1} * dilation; }
};

// Output i covers the inputs i * stride - padding + tap * dilation, for each tap below `kernel`.
struct PoolAxis {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

// The run of inputs that one output is a weighted sum of. Without any, the output is zero.
struct Taps {
  uint32_t first;
  uint32_t count;
};

}  // namespace ft
