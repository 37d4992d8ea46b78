// Pooling over the last `axes` axes of [batch, channels, ...] or [channels, ...].
#pragma once

#include <optional>
#include <vector>

#include "core/tensor.h"

namespace ft {

// Each list has one number for all axes, or one for each.
struct PoolOptions {
  Dims kernel;
  Dims stride;
  Dims padding;
  // With this, padding may have any size. Without, it is the same on both sides, and at most half a window.
  std::optional<Dims> end_padding;
  Dims dilation;
  bool rounds_up;
};

// The maxima and, if they are wanted, their row-major places among the pooled axes, as int32.
std::vector<Tensor> max_pool(int axes, const Tensor& x, const PoolOptions& options, bool wants_places);

// A window that holds only padding gives zero. A divisor stands in for each window's count.
Tensor average_pool(int axes, const Tensor& x, const PoolOptions& options, bool counts_padding,
                    std::optional<double> divisor = {});
Tensor adaptive_average_pool(int axes, const Tensor& x, const Dims& size);

}  // namespace ft
