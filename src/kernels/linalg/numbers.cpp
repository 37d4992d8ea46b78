#include "kernels/linalg/numbers.h"

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

FT_COMPACT Number conjugate(Number z) { return Number{z[0], 0 - z[1]}; }

FT_COMPACT Number times(Number a, Number b) { return a[0] * b + a[1] * Number{-b[1], b[0]}; }

FT_COMPACT Number over(Number a, Number b) {
  if (b[1] == 0) return a / b[0];
  const double size = size_of(b);
  if (size < 0x1p-900) return over(a * 0x1p200, b * 0x1p200);
  // A power of two rounds nothing, so equal numbers give exactly one, and equal rows an exact zero.
  const Number unit = b / std::bit_cast<double>(std::bit_cast<uint64_t>(size) >> 52 << 52) / 4;
  return times(a, conjugate(unit)) / simd::sum_lanes(unit * b);
}

FT_COMPACT double modulus(Number z) { return z[1] == 0 ? std::fabs(z[0]) : std::hypot(z[0], z[1]); }

FT_COMPACT Number square_root(Number z) {
  const double larger = std::sqrt((modulus(z) + std::fabs(z[0])) / 2);
  if (larger == 0) return z;
  const double smaller = z[1] / (2 * larger);
  // Either root serves its callers.
  return z[0] >= 0 ? Number{larger, smaller} : Number{smaller, larger};
}

FT_COMPACT double size_of(Number z) {
  const Number sizes = simd::abs(z);
  return sizes[1] <= sizes[0] || sizes[0] != sizes[0] ? sizes[0] : sizes[1];
}

FT_COMPACT int exponent_of(double size) {
  if (!(size > 0 && size < INFINITY)) return 0;
  const int lift = size < 1 ? 64 : 0;
  return static_cast<int>(std::bit_cast<uint64_t>(std::ldexp(size, lift)) >> 52) - 1022 - lift;
}

FT_COMPACT Number shifted(Number z, int exponent) {
  return exponent == 0 ? z : Number{std::ldexp(z[0], exponent), std::ldexp(z[1], exponent)};
}

}  // namespace ft::kernels::linalg
