// Pooling over the last axes of [batch, channels, ...] or [channels, ...]. A list of sizes has one
// entry, or one for each pooled axis.
#pragma once

#include "core/tensor.h"

namespace ft {

enum class PooledAxes : uint8_t { kOne = 1, kTwo = 2 };

// Pooling one axis counts as pooling two with a window one row high.
Tensor max_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                const Dims& dilation, bool rounds_up);

Tensor average_pool(PooledAxes axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                    bool rounds_up, bool counts_padding);
Tensor adaptive_average_pool(PooledAxes axes, const Tensor& x, const Dims& size);

}  // namespace ft
