// One axis of a separable filter. Average pooling and every kind of interpolation are made of these.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"
#include "base/specs/windows.h"

namespace ft::kernels {

// Between dense arrays of [outer, inputs, inner] and [outer, outputs, inner].
struct Resampling {
  DType dtype;  // Of the arrays and the weights: float32 or float64.
  size_t outer;
  size_t inputs;
  size_t outputs;
  size_t inner;
  const Taps* taps;
  const void* weights;
  size_t weights_per_output;  // If 1, all of an output's taps share that weight.
  size_t dilation;
};

void resample(const Resampling& job, const void* in, void* out);
// The transposed map, which is the gradient. The caller clears `of_in`.
void resample_backward(const Resampling& job, const void* of_out, void* of_in);

}  // namespace ft::kernels
