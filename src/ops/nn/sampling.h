// Layers that read images at places which other tensors give.
#pragma once

#include "base/specs/sampling.h"
#include "ops/nn/convolution.h"

namespace ft {

// [batch, channels, ...] at the points of [batch, ..., axes], for one to three axes.
Tensor grid_sample(const Tensor& x, const Tensor& grid, GridSampling method);

// The grid for an image of shape `size`, from [batch, axes, axes + 1].
Tensor affine_grid(const Tensor& theta, const Dims& size, bool aligns_corners);

// [regions, channels, rows, columns] from [batch, channels, height, width] and [regions, 5].
Tensor pool_regions(const Tensor& x, const Tensor& regions, const Dims& size, const RegionPooling& method);

// A convolution over two axes in which each tap of each output is moved by an offset, and scaled by the mask if there
// is one. Offsets are [batch, offset groups * taps * 2, rows, columns], with the one down before the one across.
Tensor deformable_convolution(const Tensor& x, const Tensor& offsets, const Tensor& weight, const Tensor& bias,
                              const Tensor& mask, const ConvolutionOptions& options);

}  // namespace ft
