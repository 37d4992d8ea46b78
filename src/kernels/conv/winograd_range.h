// Whether values are even enough for Winograd's method. It mixes the 36 pixels of a tile and the nine taps of a
// filter, so every output of the tile gets the rounding error of the greatest of them, or their NaN.
#pragma once

#include "kernels/conv/window.h"

namespace ft::kernels {

// A pixel's level is its greatest magnitude in any channel, or a NaN if it has one. `planes` are `area` apart.
void find_levels(float* levels, const float* planes, size_t channels, size_t area, size_t count);

// Takes the levels of one image's pixels.
bool image_suits_winograd(const float* levels, const Window& y, const Window& x);

// Takes a packed weight, whose rows are the nine taps of eight outputs.
bool weight_suits_winograd(const float* panels, size_t rows);

}  // namespace ft::kernels
