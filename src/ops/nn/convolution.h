// PyTorch's convolutions over one axis or two. An input may lack its batch axis.
#pragma once

#include <optional>

#include "ops/nn/fusion.h"
#include "ops/nn/packing.h"

namespace ft {

// Each list has one number for all axes, or one for each.
struct ConvolutionOptions {
  Dims stride;
  std::optional<Dims> padding;  // None pads so that the output has the input's size.
  Dims dilation;
  int64_t groups;
};

Tensor convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                   const Fusion& fusion);

Tensor transposed_convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                              const Dims& output_padding, const Fusion& fusion);

}  // namespace ft
