#pragma once

#include <cstddef>

namespace ft::kernels {

// The softmax, or its logarithm, of each of `rows` dense rows of `length` > 0. `out` may be `in`.
// A row that has NaN or +Infinity, or nothing but -Infinity, becomes all NaN.
void softmax_rows(float* out, const float* in, size_t rows, size_t length, bool takes_log = false);

// The steps of one row, for kernels that keep a running softmax.

// Skips NaN.
float row_max(const float* in, size_t length);
// out = exp(in - shift), for a shift that no value exceeds. Returns the sum. `out` may be `in`.
float exp_row(float* out, const float* in, size_t length, float shift);

}  // namespace ft::kernels
