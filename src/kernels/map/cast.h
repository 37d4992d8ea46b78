#pragma once

#include <cstddef>

#include "base/dtype.h"
#include "kernels/map/map.h"

namespace ft::kernels {

// Converts dense numbers of one dtype to another. Integers wrap; floats round once, to nearest
// even; float to integer truncates and saturates, with NaN as 0; anything but zero is true. Complex numbers
// convert to one another and to bool only.
void cast(void* out, DType to, const void* in, DType from, size_t count);

// float32 to a 16-bit float and back, in one step.
MapKernel rounding_kernel(DType half);

}  // namespace ft::kernels
