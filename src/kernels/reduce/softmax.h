#pragma once

#include <cstddef>

namespace ft::kernels {

// The softmax, or its logarithm, of each of `rows` dense rows of `length` > 0. `out` may be `in`.
// A row that has NaN or +Infinity, or nothing but -Infinity, becomes all NaN.
void softmax_rows(float* out, const float* in, size_t rows, size_t length, bool takes_log);

}  // namespace ft::kernels
