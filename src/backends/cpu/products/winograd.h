#pragma once

#include <vector>

#include "backends/cpu/products/convolve.h"

namespace ft::cpu {

// Runs the method where it is worthwhile, with a weight that suits it: its panels, and the scale of each channel. Tells
// which images have their results, or is empty if none has. An image's own values alone decide that.
std::vector<uint8_t> try_winograd(const ConvolutionJob& job, const float* panels, const float* scales);

}  // namespace ft::cpu
