#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace ft::kernels {

// c = a * b for dense, row-major matrices of int32 or int64. Sums wrap.
void multiply_integers(DType dtype, void* c, const void* a, const void* b, size_t rows, size_t columns, size_t depth);

}  // namespace ft::kernels
