// Whether values are even enough for Winograd's method. It mixes the 36 pixels of a tile and the nine taps of a
// filter, so every output of the tile gets the rounding error of the greatest of them, or their NaN.
#pragma once

#include "kernels/conv/window.h"

namespace ft::kernels {

// A pixel's level is its greatest magnitude in any channel, times that channel's scale if there are any, or a NaN if it
// has one. `planes` are `area` apart.
void find_levels(float* levels, const float* planes, const float* scales, size_t channels, size_t area, size_t count);

// Takes the levels of one image's pixels.
bool image_suits_winograd(const float* levels, const Window& y, const Window& x);

// Takes the `count` panels of a packed weight, which have the nine taps of eight outputs for each channel. A channel's
// scale is its greatest weight over the greatest of all, so that large inputs which count for little hide nothing.
bool weight_suits_winograd(float* scales, const float* panels, size_t count, size_t channels);

}  // namespace ft::kernels
