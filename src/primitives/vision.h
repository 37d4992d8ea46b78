// What detection and warping need. Operands are contiguous, and images are float32 or float64 with the channels last.
#pragma once

#include "base/specs/sampling.h"
#include "primitives/operands.h"

namespace ft::primitives {

// [batch, points, channels] from images of one to three axes. A point's first coordinate is for the last of those.
struct Sample {
  using Operands = Tensors<2>;  // images, [batch, points, axes] of float64
  GridSampling method;
};

// Adds the gradient of the images to the result. The points' is written, unless that operand is none.
struct SampleBackward {
  using Operands = Tensors<4>;  // gradient, images, points, of the points
  Sample forward;
};

// [regions, rows, columns, channels] from images of two axes.
struct PoolRegions {
  using Operands = Tensors<2>;  // images, [regions, 5] of float64
  RegionPooling method;
};

// Adds the gradient of the images to the result, for an average.
struct PoolRegionsBackward {
  using Operands = Tensors<2>;  // gradient, regions
  PoolRegions forward;
};

// Whether each box is kept: it is, unless `limit` earlier ones of its group were, or one of those has an intersection
// over union with it that is above the threshold. A group's boxes are neighbours. Without groups, all are in one.
struct Suppress {
  using Operands = Tensors<2>;  // [count, 4] of float32 or float64, groups of int64
  double threshold;
  int64_t limit;
};

}  // namespace ft::primitives
