// A convolution with the patches as the left factor. Packed weights are then read where they lie, and no pixel is
// padded out to a panel, but the sums must be transposed.
#pragma once

#include "backends/cpu/products/convolve.h"

namespace ft::cpu {

bool has_few_pixels(const ConvolutionJob& job);

// In one group. `panels` is the right factor of a product.
void convolve_by_pixels(const ConvolutionJob& job, const kernels::Factor& panels);

}  // namespace ft::cpu
