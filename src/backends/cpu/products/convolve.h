#pragma once

#include <span>

#include "backends/cpu/products/job.h"
#include "kernels/gemm/factor.h"

namespace ft::cpu {

// Each line of `filters` is an output's weights. `done`, unless it is empty, marks the images to leave out.
void convolve_filters(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done);

// The same, with a weight of any layout and dtype.
void convolve_plain(const ConvolutionJob& job, const Tensor& weight, std::span<const uint8_t> done = {});

}  // namespace ft::cpu
