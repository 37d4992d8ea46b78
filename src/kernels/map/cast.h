#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace ft::kernels {

// Converts dense numbers of one dtype to another. Integers wrap; floats round once, to nearest
// even; float to integer truncates and saturates, with NaN as 0; anything but zero is true. Complex numbers
// convert to one another and to bool only.
void cast(void* out, DType to, const void* in, DType from, size_t count);

}  // namespace ft::kernels
