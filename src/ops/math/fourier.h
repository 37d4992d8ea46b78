#pragma once

#include "core/tensor.h"
#include "primitives/signals.h"

namespace ft {

// The transform of floats that are laid out as the primitive says. The result is float32 or float64.
Tensor fourier(const Tensor& x, const primitives::Fourier& transform);

// The same along the last axis, where whatever is not a real signal has a complex dtype.
Tensor complex_fourier(const Tensor& x, int64_t length, bool is_real, bool is_inverse, double scale);

}  // namespace ft
