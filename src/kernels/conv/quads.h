// A depthwise convolution of four planes at once, one in each lane. Short rows then waste no lanes, and a stride costs
// nothing more. A quad is the four floats of one place.
#pragma once

#include "kernels/conv/window.h"

namespace ft::kernels {

// Quads that these may touch past the end of the padded inputs, and of the sums.
inline constexpr size_t kQuadSlack = 8;

// Writes each input's quad at its place, and leaves the padding as it is.
void interleave_planes(float* padded, const float* const* planes, const int32_t* places, size_t count);

// `filters` has a quad for each tap.
void convolve_quads(float* sums, const PaddedPlane& plane, const float* padded, const float* filters,
                    const int32_t* offsets);

// Into four planes that are `step` apart, which is at least `count` rounded up to a multiple of four.
void separate_planes(float* planes, size_t step, const float* quads, size_t count);

}  // namespace ft::kernels
