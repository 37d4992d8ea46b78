// PyTorch's convolutions over one to three axes. An input may lack its batch axis.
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
  std::optional<Dims> end_padding = {};  // After each axis, if that differs from the padding before it.
};

struct ConvolutionPlan {
  primitives::Convolution geometry;  // Of the last two axes.
  Window depth;                      // Of the first of three.
  Dims shape;                        // Of the result.
};

// Checks the shapes and the options of a convolution that is not transposed. If `read_part` points to x, the inputs
// between windows may be dropped from it, and the plan is then for what is left.
ConvolutionPlan plan_convolution(int axes, const Tensor& x, const Dims& weight, const ConvolutionOptions& options,
                                 Tensor* read_part = nullptr);

// Operands of one axis or two, as the primitives take them: [batch, channels, height, width].
Dims rank_4_shape(const Dims& shape, int axes);
Tensor with_rank_4(const Tensor& x, int axes);

Tensor convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                   const Fusion& fusion);

Tensor transposed_convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                              const Dims& output_padding, const Fusion& fusion);

}  // namespace ft
