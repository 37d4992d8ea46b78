// PyTorch's convolutions over one axis or two. An input may lack its batch axis.
#pragma once

#include <span>

#include "ops/convolve.h"

namespace ft {

// Each list has one number for all axes, or one for each.
struct ConvolutionOptions {
  Dims stride;
  std::optional<Dims> padding;  // None pads so that the output has the input's size.
  Dims dilation;
  int64_t groups;
};

// Recorded as "convolution" on an x of rank 4, the weight and the bias.
Tensor convolution(int axes, const Tensor& x, const Weight& weight, const ConvolutionOptions& options,
                   const Fusion& fusion);

// Recorded as "transposedConvolution" on an x of rank 4 and the weight.
Tensor transposed_convolution(int axes, const Tensor& x, const Weight& weight, const ConvolutionOptions& options,
                              const Dims& output_padding, const Fusion& fusion);

// What the two record as their attributes.
struct RecordedConvolution {
  explicit RecordedConvolution(std::span<const double> attributes);

  Convolution convolution;
  bool is_packed;
};

}  // namespace ft
