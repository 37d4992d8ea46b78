// The three products of a convolution, on operands of rank 4 that have been checked. None is recorded.
#pragma once

#include "kernels/conv/window.h"
#include "ops/fusion.h"

namespace ft {

struct Convolution {
  kernels::PaddedPlane plane;
  int64_t groups;
};

// [images, channels, y.input, x.input] to [images, outputs, y.output, x.output].
Tensor convolve(const Tensor& x, const Weight& weight, const Convolution& convolution, const Fusion& fusion,
                DType dtype);

// The other way, with the same weight: the gradient of the input, or a transposed convolution.
Tensor convolve_backward(const Tensor& outputs, const Tensor& weight, const Convolution& convolution, DType dtype);

// The gradient of the weight, from the input and the gradient of the result.
Tensor correlate(const Tensor& x, const Tensor& outputs, const Convolution& convolution, DType dtype);

}  // namespace ft
