// A convolution over three axes is one over two, of slices whose channels also run through the kernel's first axis.
#pragma once

#include "base/specs/windows.h"
#include "core/tensor.h"

namespace ft {

// [a, b, depth, height, width] as [a, b * depth, height, width].
Tensor merge_depth_taps(const Tensor& weight);

// [batch, channels, depth, height, width] as [batch * depth, channels, height, width]. The batch may be missing.
Tensor to_slices(const Tensor& volumes);
// The way back, to a contiguous tensor of `shape`.
Tensor from_slices(const Tensor& slices, const Dims& shape);

// The slices that each window covers, as [batch * depth.output, channels * depth.taps, height, width].
Tensor unfold_depth(const Tensor& volumes, const Window& depth);
// The transpose of that, which sums the slices where they overlap, into a tensor of `shape`.
Tensor fold_depth(const Tensor& slices, const Window& depth, const Dims& shape);

}  // namespace ft
