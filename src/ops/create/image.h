// Pixels as canvases have them: [height, width, 4] bytes of red, green, blue and alpha. In a float
// tensor full brightness is 1, and in an integer one 255.
#pragma once

#include "core/tensor.h"

namespace ft {

// With one channel (brightness), three or four.
Tensor from_pixels(const Tensor& pixels, int64_t channels, DType dtype);
// From [height, width], or such channels. Values out of range are clipped.
Tensor to_pixels(const Tensor& image);

}  // namespace ft
