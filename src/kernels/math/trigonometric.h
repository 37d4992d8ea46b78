// Circular functions and their inverses, by the same methods as exponential.h.
#pragma once

#include "kernels/math/exponential.h"

namespace ft::math {

FT_FLOAT64_FROM_LIBM(sin)
FT_FLOAT64_FROM_LIBM(cos)
FT_FLOAT64_FROM_LIBM(tan)
FT_FLOAT64_FROM_LIBM(asin)
FT_FLOAT64_FROM_LIBM(acos)
FT_FLOAT64_FROM_LIBM(atan)

FT_INLINE f64x2 atan2(f64x2 y, f64x2 x) {
  return each_lane(y, x, [](double a, double b) { return std::atan2(a, b); });
}

inline constexpr float kPi = std::numbers::pi_v<float>;

// x = quadrant * pi/2 + r, with r at most pi/4 in size.
struct Angle {
  i32x4 quadrant;
  f32x4 sine;  // Of r, like the cosine.
  f32x4 cosine;
};

FT_INLINE Angle reduce_angle(f32x4 x) {
  const f32x4 rounder = constant<0x1.8p23F>();
  const f32x4 rounded = madd(x, constant<2 / kPi>(), rounder);
  const f32x4 n = rounded - rounder;
  // The first part of pi/2 has 33 bits, so its product with n is exact.
  const auto rest = [](f64x2 value, f64x2 turns) {
    return madd(turns, constant<-6.07710050650619224932e-11>(),
                madd(turns, constant<-1.57079632673412561417>(), value));
  };
  const f32x4 r = narrow(rest(widen_low(x), widen_low(n)), rest(widen_high(x), widen_high(n)));
  const f32x4 square = r * r;
  return {std::bit_cast<i32x4>(rounded),
          madd(r * square, polynomial<-0.00019514785F, 0.0083321575F, -0.16666655F>(square), r),
          polynomial<2.438292e-05F, -0.0013886675F, 0.04166662F, -0.5F, 1.0F>(square)};
}

// Replaces the lanes that are too large for reduce_angle, and zeros, whose sign it can lose.
FT_INLINE f32x4 mend_angles(f32x4 x, f32x4 result, double (*exact)(double), f32x4 at_zero) {
  const i32x4 is_large = abs(x) > constant<0x1p16F>();
  if (any(is_large)) [[unlikely]] {
    for (int lane = 0; lane < 4; ++lane) {
      if (is_large[lane] != 0) result[lane] = static_cast<float>(exact(x[lane]));
    }
  }
  return x == 0 ? at_zero : result;
}

FT_INLINE f32x4 sine_in_quadrant(const Angle& angle, i32x4 quadrant) {
  return flip_sign(quadrant << 31 < 0 ? angle.cosine : angle.sine, std::bit_cast<f32x4>(quadrant << 30));
}

FT_INLINE f32x4 sin(f32x4 x) {
  const Angle angle = reduce_angle(x);
  return mend_angles(x, sine_in_quadrant(angle, angle.quadrant), [](double lane) { return std::sin(lane); }, x);
}

FT_INLINE f32x4 cos(f32x4 x) {
  const Angle angle = reduce_angle(x);
  const f32x4 result = sine_in_quadrant(angle, angle.quadrant + constant<1>());
  return mend_angles(x, result, [](double lane) { return std::cos(lane); }, result);
}

FT_INLINE f32x4 tan(f32x4 x) {
  const Angle angle = reduce_angle(x);
  const i32x4 is_odd = angle.quadrant << 31 < 0;
  const f32x4 result = (is_odd ? -angle.cosine : angle.sine) / (is_odd ? angle.sine : angle.cosine);
  return mend_angles(x, result, [](double lane) { return std::tan(lane); }, x);
}

FT_INLINE f32x4 atan2(f32x4 y, f32x4 x) {
  const i32x4 is_steep = abs(y) > abs(x);
  f32x4 ratio = (is_steep ? abs(x) : abs(y)) / (is_steep ? abs(y) : abs(x));
  // Two zeros or two infinities have no quotient.
  ratio = abs(y) == abs(x) ? (y == 0 ? f32x4{} : constant<1.0F>()) : ratio;
  const f32x4 square = ratio * ratio;
  const f32x4 tail = polynomial<0.002920691F, -0.016367923F, 0.04321185F, -0.07552214F, 0.106660046F, -0.14211056F,
                                0.19993773F, -0.33333153F>(square);
  f32x4 angle = madd(ratio * square, tail, ratio);
  angle = is_steep ? constant<kPi / 2>() - angle : angle;
  return flip_sign(std::bit_cast<i32x4>(x) < 0 ? constant<kPi>() - angle : angle, y);
}

FT_INLINE f32x4 atan(f32x4 x) { return atan2(x, constant<1.0F>()); }

// asin(|x|) up to a half, and acos(|x|) / 2 above it.
FT_INLINE f32x4 folded_asin(f32x4 x, i32x4 is_above_half) {
  const f32x4 square = is_above_half ? (constant<1.0F>() - abs(x)) * constant<0.5F>() : x * x;
  const f32x4 root = is_above_half ? sqrt(square) : abs(x);
  return madd(root * square, polynomial<0.042166308F, 0.024179514F, 0.045470376F, 0.074952975F, 0.16666752F>(square),
              root);
}

FT_INLINE f32x4 asin(f32x4 x) {
  const i32x4 is_above_half = abs(x) > constant<0.5F>();
  const f32x4 folded = folded_asin(x, is_above_half);
  return flip_sign(is_above_half ? constant<kPi / 2>() - (folded + folded) : folded, x);
}

FT_INLINE f32x4 acos(f32x4 x) {
  const i32x4 is_above_half = abs(x) > constant<0.5F>();
  const f32x4 folded = flip_sign(folded_asin(x, is_above_half), x);
  return is_above_half ? (x < 0 ? constant<kPi>() : f32x4{}) + (folded + folded) : constant<kPi / 2>() - folded;
}

}  // namespace ft::math
