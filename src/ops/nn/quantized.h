// Ops on the integers of a model that was quantised elsewhere: value = scale * (integer - zero). A zero has the dtype
// of its integers, and may be none for 0. No gradient passes through integers.
#pragma once

#include <vector>

#include "ops/nn/convolution.h"

namespace ft {

// These take one scale and one zero for the whole tensor.

// To the zero's dtype, of 8 or 16 bits.
Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero);
// uint8 integers that span x's values and 0, then their scale and their zero.
std::vector<Tensor> quantize_dynamically(const Tensor& x);
// To float32.
Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero);
// The operands are those of primitives::CombineQuantized.
Tensor combine_quantized(std::span<const Tensor> operands, bool multiplies);

// For values of shape [groups, outputs, inputs, taps...], with one zero or one for each output of each group.
Weight pack_integers(const Tensor& values, const Tensor& zeros);

// The operands are primitives::IntegerOperands. The result is int32 without the weight's scales, and with them has the
// dtype of its own zero, or else float32.
Tensor integer_linear(std::span<const Tensor> operands, const Weight& weight,
                      std::optional<std::string_view> activation);
Tensor integer_convolution(std::span<const Tensor> operands, const Weight& weight,
                           std::optional<std::string_view> activation, const Dims& stride, const Dims& padding,
                           const Dims& end_padding, const Dims& dilation);

}  // namespace ft
