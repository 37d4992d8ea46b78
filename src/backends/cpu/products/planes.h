// Convolutions whose groups are too small for a matrix product, such as depthwise ones.
#pragma once

#include "backends/cpu/products/job.h"
#include "base/function_ref.h"

namespace ft::cpu {

// With no more outputs than this in a group, packing its patches would cost more than their products.
inline constexpr size_t kFewOutputs = 2;

// Plane by plane, in the dtype of `weights`, which are dense rows. If x has another dtype, it is dense, and `widen`
// converts it. finish(sums, output, offset) writes one plane of the result.
void convolve_by_planes(const ConvolutionJob& job, const Tensor& weights, const kernels::MapKernel* widen,
                        FunctionRef<void(void*, size_t, size_t)> finish);

}  // namespace ft::cpu
