#pragma once

#include "core/tensor.h"

namespace ft {

// The discrete Fourier transform of complex numbers that are stored as [..., length, 2]. The result is float32 or
// float64. Neither direction divides by the length.
Tensor fourier(const Tensor& x, bool is_inverse);

}  // namespace ft
