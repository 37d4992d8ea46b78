// Real matrices of up to 192 rows, which are too small to repay the GEMM's packing. Tinier ones are passed on.
#pragma once

#include "kernels/linalg/tiny.h"

namespace ft::kernels::linalg {

// While the matrix and its right-hand sides have at most 200 columns.
Shortcut small_solve;
Shortcut small_cholesky;

}  // namespace ft::kernels::linalg
