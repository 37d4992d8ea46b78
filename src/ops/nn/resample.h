// Resizing by separable filters, on which interpolation and average pooling are built.
#pragma once

#include "base/function_ref.h"
#include "base/specs/windows.h"
#include "core/tensor.h"

namespace ft {

// Returns one output's taps, and adds their weights to the zeros that it is given.
using FilterDesign = FunctionRef<Taps(int64_t output, double* weights)>;

// The inputs from `first` up to `end`, cut to the `size` that there are.
Taps taps_within(int64_t first, int64_t end, int64_t size);

// A tent for a radius of 1, and for 2 Keys' cubic, whose slope at 1 is `sharpness`.
double filter_weight(int radius, double sharpness, double offset);

// Resizes one axis. The result is float32 or float64. With one weight to an output, its taps share it.
Tensor resample(const Tensor& x, int axis, int64_t outputs, int64_t weights_per_output, FilterDesign design,
                int64_t dilation = 1);

// Averages the last axes down to `sizes`, over windows that cover them as evenly as can be.
Tensor adaptive_average(const Tensor& x, const Dims& sizes);

}  // namespace ft
