// One complex number in float64. Branch cuts follow the sign of zero, and infinities and NaN go as in C.
#pragma once

#include "base/simd.h"

namespace ft::math {

struct Complex {
  simd::f64x2 parts;

  Complex() = default;
  FT_INLINE Complex(simd::f64x2 both) : parts(both) {}
  FT_INLINE Complex(double re, double im = 0) : parts{re, im} {}

  FT_INLINE double re() const { return parts[0]; }
  FT_INLINE double im() const { return parts[1]; }
};

// The products of the one or two complex numbers in a vector.
template <class V>
FT_INLINE V complex_product(V a, V b) {
  if constexpr (simd::kLanes<V> == 2) {
    return __builtin_shufflevector(a, a, 0, 0) * b +
           __builtin_shufflevector(a, a, 1, 1) * __builtin_shufflevector(b, -b, 3, 0);
  } else {
    return __builtin_shufflevector(a, a, 0, 0, 2, 2) * b +
           __builtin_shufflevector(a, a, 1, 1, 3, 3) * __builtin_shufflevector(b, -b, 5, 0, 7, 2);
  }
}

FT_INLINE Complex operator-(Complex z) { return -z.parts; }
FT_INLINE Complex operator+(Complex a, Complex b) { return a.parts + b.parts; }
FT_INLINE Complex operator-(Complex a, Complex b) { return a.parts - b.parts; }
FT_INLINE bool operator==(Complex a, Complex b) { return !simd::any(a.parts != b.parts); }
// Unlike sums with a complex number, these keep the sign of an imaginary zero, and so the side of a branch cut.
FT_INLINE Complex operator+(Complex z, int x) { return {z.re() + x, z.im()}; }
FT_INLINE Complex operator+(int x, Complex z) { return z + x; }
FT_INLINE Complex operator-(int x, Complex z) { return -z + x; }
Complex operator*(Complex a, Complex b);
Complex operator/(Complex a, Complex b);

double magnitude(Complex z);
Complex sign(Complex z);
using simd::sqrt;
Complex sqrt(Complex z);
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex power(Complex base, Complex exponent);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex atanh(Complex z);

}  // namespace ft::math
