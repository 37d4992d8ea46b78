// The scalars of linear algebra, which are complex doubles whatever the matrix holds.
#pragma once

#include "base/simd.h"

namespace ft::kernels::linalg {

// The real part, then the imaginary one. As a vector it stays in a register, and has sums and real multiples already.
using Number = simd::f64x2;

inline Number real(double value) { return Number{value, 0}; }
Number conjugate(Number z);
Number times(Number a, Number b);
// No step of these three overflows or underflows unless the result does.
Number over(Number a, Number b);
double modulus(Number z);
Number square_root(Number z);

// The larger of the two parts' magnitudes, or NaN if either is.
double size_of(Number z);
// The e for which 2^(e - 1) <= size < 2^e. Zero for 0, infinity and NaN.
int exponent_of(double size);
// z * 2^exponent.
Number shifted(Number z, int exponent);

}  // namespace ft::kernels::linalg
