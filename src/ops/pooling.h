// Pooling over the last axes of [batch, channels, ...] or [channels, ...]. A list of sizes has one
// entry, or one for each pooled axis.
#pragma once

#include "core/tensor.h"

namespace ft {

enum class PooledAxes : uint8_t { kOne = 1, kTwo = 2 };

inline constexpr int kMaxPoolAttributes = 8;

// Rule "maxPool": inputs {x}, attributes {kernel, stride, padding, dilation} for the rows and then
// the same for the columns. Pooling one axis counts as pooling two with a window one row high.
Tensor max_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                const Dims& dilation, bool rounds_up);
Tensor max_pool_backward(const Tensor& gradient, const Tensor& x, const Dims& attributes);

Tensor average_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                    bool rounds_up, bool counts_padding);
Tensor adaptive_average_pool(PooledAxes axes, const Tensor& x, const Dims& size);

}  // namespace ft
