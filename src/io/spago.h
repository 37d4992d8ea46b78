// spaGO's dense matrices. `bytes` is always a contiguous uint8 tensor.
#pragma once

#include "core/tensor.h"

namespace ft::io {

// The matrix, with its gradient flag.
Tensor read_spago_matrix(const Tensor& bytes);

// Takes float32 and float64. As in spaGO, a vector becomes one column and a scalar a 1x1 matrix.
Tensor write_spago_matrix(const Tensor& x);

}  // namespace ft::io
