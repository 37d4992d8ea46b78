#pragma once

#include "kernels/conv/window.h"

namespace ft::kernels {

// Elements that convolve_plane may read past its input, and write past its sums.
inline constexpr size_t kPlaneSlack = 16;

// One output channel straight from padded planes, for groups too small to make a matrix product:
// sums[pixel] = the sum over taps of weights[tap] * padded[offsets[tap] + pixel_offset].
void convolve_plane(float* sums, const PaddedPlane& plane, const float* padded, const float* weights,
                    const int32_t* offsets, size_t taps);
void convolve_plane(double* sums, const PaddedPlane& plane, const double* padded, const double* weights,
                    const int32_t* offsets, size_t taps);

}  // namespace ft::kernels
