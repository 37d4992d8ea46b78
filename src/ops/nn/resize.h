#pragma once

#include <span>

#include "core/tensor.h"

namespace ft {

// Resizes one axis as ONNX does, to float32 or float64. Output i lies at (i + p[0]) * p[1] * p[2] / p[3] + p[4] for the
// five numbers of `placement`, rounded to float32 at each step. The filter is as filter_weight has it, and is widened
// by `stretch`. Taps past an edge fall on the edge, unless they are excluded.
Tensor resize_axis(const Tensor& x, int64_t axis, int64_t outputs, std::span<const double> placement, int64_t radius,
                   double sharpness, double stretch, bool excludes_outside);

}  // namespace ft
