#pragma once

#include "kernels/gemm/product.h"

namespace ft::kernels {

// Does a small float32 product of a few rows on this thread, reading b in place, unless its shape or values do not
// suit. It is for the heads that share a key-value cache, and takes no epilogue.
bool try_thin(const Product& product);

}  // namespace ft::kernels
