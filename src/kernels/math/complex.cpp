#include "kernels/math/complex.h"

#include <numbers>

#include "kernels/math/arithmetic.h"

namespace ft::math {
namespace {

// The square of a number between these is a normal float, and a sum of a few is finite.
constexpr double kLarge = 0x1p500;
constexpr double kSmall = 0x1p-500;
// exp is finite up to here.
constexpr double kExpLimit = 700;

// NaN only if both parts are.
[[gnu::noinline]] double larger_part(Complex z) {
  const simd::f64x2 sizes = simd::abs(z.parts);
  return sizes[0] < sizes[1] || std::isnan(sizes[0]) ? sizes[1] : sizes[0];
}

// An even power of two that brings the magnitude away from overflow and underflow.
[[gnu::noinline]] double safe_scale(Complex z) {
  const double size = larger_part(z);
  return size > kLarge ? 0x1p-100 : size < kSmall ? 0x1p100 : 1;
}

// The product, but zero wins over infinity and NaN.
[[gnu::noinline]] double times(double a, double b) {
  return a == 0 || b == 0 ? std::copysign(0.0, a) * std::copysign(1.0, b) : a * b;
}

// The cosine and sine of the imaginary part. An infinite real part stays so, even where the angle has no cosine.
[[gnu::noinline]] Complex direction(Complex z) {
  return {std::isinf(z.re()) && !std::isfinite(z.im()) ? 1 : std::cos(z.im()), std::sin(z.im())};
}

// exp(x) * factors, in two steps, since exp(x) alone may overflow where this does not.
[[gnu::noinline]] Complex grown(double x, Complex factors) {
  const double root = std::exp(x / 2);
  return {times(times(root, factors.re()), root), times(times(root, factors.im()), root)};
}

[[gnu::noinline]] Complex hyperbolic(Complex z, bool is_odd) {
  const Complex turn = direction(z);
  const double x = z.re();
  if (std::fabs(x) > kExpLimit) {
    const double half = std::copysign(0.5, x);
    return grown(std::fabs(x), turn.parts * (is_odd ? simd::f64x2{half, 0.5} : simd::f64x2{0.5, half}));
  }
  const double odd = std::sinh(x);
  const double even = std::cosh(x);
  return {times(is_odd ? odd : even, turn.re()), times(is_odd ? even : odd, turn.im())};
}

// The real part of asin or acos, and the imaginary part of asin. From Kahan's products of square roots, which never
// cancel.
[[gnu::noinline]] Complex inverse_circular(Complex z, bool is_cosine) {
  const double x = z.re();
  const double y = std::fabs(z.im());
  // Far out, only the direction matters. On the imaginary axis, that is known even if the distance is NaN.
  double adjacent = x == 0 ? 1 : y;
  double height = 0;
  if (larger_part(z) > kLarge || std::isnan(y)) {
    height = log(z).re() + std::numbers::ln2;
  } else {
    const Complex below = sqrt(1 - Complex(x, y));
    const Complex above = sqrt(1 + Complex(x, y));
    adjacent = below.re() * above.re() - below.im() * above.im();
    height = std::asinh(below.re() * above.im() - below.im() * above.re());
  }
  return {is_cosine ? std::atan2(adjacent, x) : std::atan2(x, adjacent), std::copysign(height, z.im())};
}

}  // namespace

Complex operator*(Complex a, Complex b) { return complex_product(a.parts, b.parts); }

// Smith's method, which squares nothing.
Complex operator/(Complex a, Complex b) {
  if (simd::any((simd::abs(a.parts) > 0x1p1022) | (simd::abs(b.parts) > 0x1p1022))) {
    a.parts *= 0.5;
    b.parts *= 0.5;
  }
  if (b == 0) return a.parts / 0.0;
  // Dividing both by i makes the real part of b the larger. A branch would be taken at random.
  const auto over_i = [](simd::f64x2 z) { return __builtin_shufflevector(z, -z, 1, 2); };
  const auto re = [](simd::f64x2 z) { return __builtin_shufflevector(z, z, 0, 0); };
  const auto turns = re(simd::abs(b.parts)) < re(simd::abs(over_i(b.parts)));
  const simd::f64x2 top = turns ? over_i(a.parts) : a.parts;
  const simd::f64x2 bottom = turns ? over_i(b.parts) : b.parts;
  const double ratio = bottom[1] / bottom[0];
  return (top + over_i(top) * ratio) / (bottom[0] + bottom[1] * ratio);
}

[[gnu::noinline]] double magnitude(Complex z) {
  return magnitude(simd::splat<simd::f64x2>(z.re()), simd::splat<simd::f64x2>(z.im()))[0];
}

Complex sign(Complex z) {
  if (z == 0) return 0.0;
  if (std::isinf(z.re()) != std::isinf(z.im()))
    return std::isinf(z.re()) ? Complex(std::copysign(1.0, z.re())) : Complex(0, std::copysign(1.0, z.im()));
  z.parts *= safe_scale(z);
  return z.parts / magnitude(z);
}

[[gnu::noinline]] Complex sqrt(Complex z) {
  const double y = z.im();
  if (std::isinf(y) || z == 0) return {std::fabs(y), y};
  const double scale = safe_scale(z);
  const double larger = std::sqrt((std::fabs(z.re()) * scale + magnitude(z.parts * scale)) / 2) / std::sqrt(scale);
  const double smaller = std::fabs(y) / (2 * larger);
  return z.re() < 0 ? Complex(smaller, std::copysign(larger, y)) : Complex(larger, std::copysign(smaller, y));
}

[[gnu::noinline]] Complex exp(Complex z) {
  const Complex turn = direction(z);
  if (z.re() > kExpLimit || std::isinf(z.re()) || std::isnan(z.re())) return grown(z.re(), turn);
  return turn.parts * std::exp(z.re());
}

Complex expm1(Complex z) {
  const Complex whole = exp(z);
  if (!(std::fabs(z.re()) < 1)) return whole + -1;
  const double half_sine = std::sin(z.im() / 2);
  return {std::expm1(z.re()) * std::cos(z.im()) - 2 * half_sine * half_sine, whole.im()};
}

[[gnu::noinline]] Complex log(Complex z) {
  const double angle = std::atan2(z.im(), z.re());
  const double larger = larger_part(z);
  if (larger > 0.7 && larger < 1.5) {
    // The rounding of a magnitude near 1 would be most of its logarithm.
    const double smaller = std::fabs(z.re()) == larger ? z.im() : z.re();
    return {std::log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle};
  }
  const double scale = safe_scale(z);
  return {std::log(magnitude(z.parts * scale)) - (scale == 1 ? 0 : std::log(scale)), angle};
}

Complex log1p(Complex z) {
  const Complex whole = log(1 + z);
  if (!(larger_part(z) < 0.5)) return whole;
  return {std::log1p(z.re() * (2 + z.re()) + z.im() * z.im()) / 2, whole.im()};
}

Complex power(Complex base, Complex exponent) {
  const double count = std::fabs(exponent.re());
  if (exponent == 0) return 1.0;
  if (base == 0) return exponent.re() > 0 ? Complex(0) : Complex(NAN, NAN);
  if (exponent.im() != 0 || count != std::floor(count) || count >= 100) return exp(exponent * log(base));
  // Products keep small whole powers exact.
  Complex result = base;
  for (auto bits = static_cast<unsigned>(count) - 1; bits != 0; bits >>= 1, base = base * base) {
    if ((bits & 1) != 0) result = result * base;
  }
  return exponent.re() < 0 ? 1.0 / result : result;
}

Complex sinh(Complex z) { return hyperbolic(z, true); }
Complex cosh(Complex z) { return hyperbolic(z, false); }

// Kahan's form, which is accurate near the poles.
Complex tanh(Complex z) {
  const double x = z.re();
  if (z.im() == 0 || x == 0) return {std::tanh(x), std::tan(z.im())};
  if (std::fabs(x) > 22) {
    const Complex turn = direction(z);
    return {std::isnan(turn.re()) ? NAN : std::copysign(1.0, x),
            std::isinf(x) ? times(0, turn.re() * turn.im()) : 4 * turn.re() * turn.im() * std::exp(-2 * std::fabs(x))};
  }
  const double tangent = std::tan(z.im());
  const double odd = std::sinh(x);
  const double stretched = (1 + tangent * tangent) * odd;
  return simd::f64x2{stretched * std::sqrt(1 + odd * odd), tangent} / (1 + stretched * odd);
}

Complex asin(Complex z) { return inverse_circular(z, false); }

Complex acos(Complex z) {
  const Complex result = inverse_circular(z, true);
  return {result.re(), -result.im()};
}

Complex atanh(Complex z) {
  const double x = std::fabs(z.re());
  const double y = z.im();
  Complex result;
  if (larger_part(z) > kLarge) {
    const double half = magnitude(z.parts / 2);
    result = {std::isinf(half) ? 0 : x / half / half / 4,
              std::isnan(half) || std::isnan(y) ? NAN : std::copysign(std::numbers::pi / 2, y)};
  } else {
    const bool is_at_pole = x == 1 && std::fabs(y) < kSmall;
    result = {is_at_pole ? (std::numbers::ln2 - std::log(std::fabs(y))) / 2
              : x == 0   ? 0
                         : std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4,
              std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
  }
  return {std::copysign(result.re(), z.re()), result.im()};
}

}  // namespace ft::math
