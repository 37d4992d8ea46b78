#pragma once

#include "kernels/gemm/product.h"

namespace ft::kernels {

// Computes a product with one row or one column, without its epilogue, if the matrix is in panels, or dense
// one way or the other. Each element is then used once, so packing would cost more than the arithmetic.
bool try_gemv(const Product& product);

}  // namespace ft::kernels
