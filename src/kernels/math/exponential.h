// exp, log and the functions built on them. float32 uses minimax polynomials, fitted by
// scripts/fit_polynomials.py; float64 calls the C library. docs/numerics.md has the error bounds.
#pragma once

#include <limits>
#include <numbers>

#include "base/simd.h"

// Defines the float64 form of a function by the C library's.
#define FT_FLOAT64_FROM_LIBM(name)                                    \
  FT_INLINE f64x2 name(f64x2 x) {                                     \
    return each_lane(x, [](double lane) { return std::name(lane); }); \
  }

namespace ft::math {

using namespace simd;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Horner's rule, highest degree first.
template <auto kLeading, auto... kRest, class V>
FT_INLINE V polynomial(V x) {
  V sum = constant<kLeading>();
  ((sum = madd(sum, x, constant<kRest>())), ...);
  return sum;
}

// ln 2 in two parts, the first so short that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;

// exp(x) = 2^n * (1 + fraction).
struct ExpParts {
  i32x4 scale;  // The bits of 2^n, if that is a normal float. Adding to its exponent can make it one.
  f32x4 fraction;
};

// Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits.
inline constexpr float kExponentRounder = 0x1.8p23F + 127;

// Of (exp(r) - 1 - r) / r^2, highest degree first.
inline constexpr float kExpTail[] = {0.0013882518F, 0.008366538F, 0.0416672F, 0.16666543F, 0.49999997F};

FT_INLINE ExpParts split_exp(f32x4 x) {
  const f32x4 rounder = constant<kExponentRounder>();
  const f32x4 rounded = madd(x, constant<std::numbers::log2e_v<float>>(), rounder);
  const f32x4 n = rounded - rounder;
  const f32x4 r = madd(n, constant<-kLn2Low>(), madd(n, constant<-kLn2High>(), x));
  const f32x4 tail = polynomial<kExpTail[0], kExpTail[1], kExpTail[2], kExpTail[3], kExpTail[4]>(r);
  return {std::bit_cast<i32x4>(rounded) << 23, madd(r * r, tail, r)};
}

// Below this magnitude, exp is a normal float32.
inline constexpr float kNormalExpLimit = 87.0F;

// exp for magnitudes up to kNormalExpLimit, and NaN.
FT_INLINE f32x4 exp_in_range(f32x4 x) {
  const ExpParts parts = split_exp(x);
  const auto scale = std::bit_cast<f32x4>(parts.scale);
  return madd(parts.fraction, scale, scale);
}

FT_INLINE f32x4 exp(f32x4 x) {
  const f32x4 usual = exp_in_range(x);
  if (!any_sign_bit(constant<kNormalExpLimit * kNormalExpLimit>() - x * x)) [[likely]]
    return usual;
  // Scaling in two steps lets the result overflow or turn subnormal. Lanes that were in range get
  // the same bits as above, so that a result never depends on its neighbours.
  const ExpParts parts = split_exp(lesser(greater(x, constant<-104.0F>()), constant<89.0F>()));
  const i32x4 second =
      (abs(x) > constant<kNormalExpLimit>()) & (x < 0 ? splat<i32x4>(-64 << 23) : splat<i32x4>(64 << 23));
  const f32x4 scale = std::bit_cast<f32x4>(parts.scale - second);
  return madd(parts.fraction, scale, scale) * std::bit_cast<f32x4>(second + (127 << 23));
}

FT_INLINE f32x4 expm1(f32x4 x) {
  const ExpParts parts = split_exp(lesser(greater(x, constant<-20.0F>()), constant<89.0F>()));
  // Halved, since 2^n alone can overflow where the result does not.
  const f32x4 half = constant<0.5F>();
  const auto scale = std::bit_cast<f32x4>(parts.scale - constant<1 << 23>());
  const f32x4 halved = madd(parts.fraction, scale, scale - half);
  return abs(x) < constant<0x1p-25F>() ? x : halved + halved;
}

FT_INLINE f32x4 tanh(f32x4 x) {
  // With e = expm1(2x), tanh = e / (e + 2), which is 1 in float32 from 9.1 on.
  const f32x4 magnitude = lesser(flip_sign(x, x), constant<10.0F>());
  // split_exp with the doubling folded in. One part of ln 2 will do, since its error grows only as tanh flattens.
  const f32x4 rounder = constant<kExponentRounder>();
  const f32x4 rounded = madd(magnitude, constant<2 * std::numbers::log2e_v<float>>(), rounder);
  const f32x4 r = madd(rounded - rounder, constant<-std::numbers::ln2_v<float> / 2>(), magnitude);
  const f32x4 fraction =
      r * polynomial<64 * kExpTail[0], 32 * kExpTail[1], 16 * kExpTail[2], 8 * kExpTail[3], 2.0F, 2.0F>(r);
  const auto scale = std::bit_cast<f32x4>(std::bit_cast<i32x4>(rounded) << 23);
  const f32x4 e = madd(fraction, scale, scale - constant<1.0F>());
  return flip_sign(e / (e + constant<2.0F>()), x);
}

// Past this, exp overflows though sinh and cosh may not.
FT_INLINE f32x4 mend_huge_hyperbolic(f32x4 magnitude, f32x4 result) {
  const i32x4 is_huge = magnitude > constant<88.0F>();
  if (!any(is_huge)) return result;
  const f32x4 root = exp(magnitude * 0.5F);
  return is_huge ? root * 0.5F * root : result;
}

FT_INLINE f32x4 sinh(f32x4 x) {
  const f32x4 e = expm1(abs(x));
  return flip_sign(mend_huge_hyperbolic(abs(x), (e + e / (e + constant<1.0F>())) * constant<0.5F>()), x);
}

FT_INLINE f32x4 cosh(f32x4 x) {
  const f32x4 e = exp(abs(x));
  return mend_huge_hyperbolic(abs(x), madd(e, constant<0.5F>(), constant<0.5F>() / e));
}

// x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
struct Split {
  f32x4 mantissa;
  i32x4 exponent;
};

// For a positive, finite x.
FT_INLINE Split split_float(f32x4 x) {
  const i32x4 is_subnormal = x < constant<0x1p-126F>();
  const auto bits = std::bit_cast<i32x4>(is_subnormal ? x * constant<0x1p23F>() : x);
  // Counting from the bits of sqrt(1/2) centres the mantissa on 1.
  const i32x4 exponent = (bits - constant<0x3F3504F3>()) >> 23;
  return {std::bit_cast<f32x4>(bits - (exponent << 23)), exponent - (is_subnormal & constant<23>())};
}

// log(x) = exponent * ln 2 + rest.
struct LogParts {
  f32x4 exponent;
  f32x4 rest;
};

FT_INLINE LogParts split_log(f32x4 x) {
  const Split split = split_float(x);
  const f32x4 f = split.mantissa - constant<1.0F>();
  const f32x4 tail = polynomial<-0.07621856F, 0.12904494F, -0.13242985F, 0.14181814F, -0.16609082F, 0.20001975F,
                                -0.25001583F, 0.33333325F, -0.49999988F>(f);
  f32x4 rest = madd(f * f, tail, f);
  const i32x4 is_ordinary = (x > 0) & (x < constant<kInfinity>());
  if (any_sign_bit(std::bit_cast<f32x4>(~is_ordinary)))
    rest = is_ordinary ? rest : x == 0 ? constant<-kInfinity>() : x > 0 ? x : constant<kNan>();
  return {convert<f32x4>(split.exponent), rest};
}

FT_INLINE f32x4 log(f32x4 x) {
  const LogParts parts = split_log(x);
  return madd(parts.exponent, constant<kLn2High>(), madd(parts.exponent, constant<kLn2Low>(), parts.rest));
}

FT_INLINE f32x4 log2(f32x4 x) {
  const LogParts parts = split_log(x);
  return madd(parts.rest, constant<std::numbers::log2e_v<float>>(), parts.exponent);
}

// Summed in float64, so that powers of ten give whole numbers.
FT_INLINE f32x4 log10(f32x4 x) {
  const LogParts parts = split_log(x);
  const auto sum = [](f64x2 exponent, f64x2 rest) {
    return madd(exponent, constant<std::numbers::ln2>(), rest) * constant<std::numbers::log10e>();
  };
  return narrow(sum(widen_low(parts.exponent), widen_low(parts.rest)),
                sum(widen_high(parts.exponent), widen_high(parts.rest)));
}

FT_INLINE f32x4 log1p(f32x4 x) {
  const f32x4 sum = x + constant<1.0F>();
  // What the addition rounded away, to first order. It is NaN where the logarithm is infinite.
  const f32x4 lost = (x - (sum - constant<1.0F>())) / sum;
  return flip_sign(abs(log(sum) + (lost == lost ? lost : f32x4{})), x);
}

// log1p(excess), or log(2x) where x is so large that squaring it for `excess` could overflow.
FT_INLINE f32x4 inverse_hyperbolic(f32x4 x, f32x4 excess) {
  const i32x4 is_large = x > constant<0x1p28F>();
  return log1p(is_large ? x : excess) + (is_large ? constant<std::numbers::ln2_v<float>>() : f32x4{});
}

FT_INLINE f32x4 asinh(f32x4 x) {
  const f32x4 one = constant<1.0F>();
  return flip_sign(inverse_hyperbolic(abs(x), abs(x) + x * x / (one + sqrt(madd(x, x, one)))), x);
}

FT_INLINE f32x4 acosh(f32x4 x) {
  const f32x4 above = x - constant<1.0F>();
  return above < 0 ? constant<kNan>() : inverse_hyperbolic(x, above + sqrt(madd(above, above, above + above)));
}

FT_INLINE f32x4 atanh(f32x4 x) {
  const f32x4 magnitude = abs(x);
  return flip_sign(log1p((magnitude + magnitude) / (constant<1.0F>() - magnitude)) * constant<0.5F>(), x);
}

FT_INLINE f32x4 erf(f32x4 x) {
  const f32x4 one = constant<1.0F>();
  const f32x4 near_zero = madd(x,
                               polynomial<7.8538615e-05F, -0.00080101937F, 0.0051883277F, -0.026853813F, 0.112835854F,
                                          -0.37612626F, 0.12837917F>(x * x),
                               x);
  const f32x4 log_erfc =
      polynomial<0.00018557403F, -0.0018261633F, 0.009890892F, -0.041500688F, -0.8431183F, -2.6389668F, -1.8496056F>(
          lesser(abs(x), constant<4.0F>()) - one);
  return abs(x) <= one ? near_zero : flip_sign(one - exp_in_range(log_erfc), x);
}

// (mantissa * 2^exponent)^y for a mantissa near 1, good to 1e-10 wherever float32 can hold it.
FT_INLINE f64x2 wide_power(f64x2 mantissa, f64x2 exponent, f64x2 y) {
  // The logarithm, by the series of 2 atanh(ratio).
  const f64x2 one = constant<1.0>();
  const f64x2 ratio = (mantissa - one) / (mantissa + one);
  constexpr double kScale = 2 * std::numbers::log2e;
  const f64x2 series =
      polynomial<kScale / 13, kScale / 11, kScale / 9, kScale / 7, kScale / 5, kScale / 3, kScale>(ratio * ratio);
  const f64x2 log2_result = lesser(greater(madd(ratio, series, exponent) * y, constant<-200.0>()), constant<200.0>());

  const f64x2 rounder = constant<0x1.8p52 + 1023>();
  const f64x2 rounded = log2_result + rounder;
  const f64x2 rest = (log2_result - (rounded - rounder)) * constant<std::numbers::ln2>();
  return polynomial<1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0>(
             rest) *
         std::bit_cast<f64x2>(std::bit_cast<i64x2>(rounded) << 52);
}

// The exponent magnifies any error of the logarithm, so the work is done in float64.
FT_INLINE f32x4 power(f32x4 x, f32x4 y) {
  const Split base = split_float(abs(x));
  const auto exponent = convert<f32x4>(base.exponent);
  f32x4 result = narrow(wide_power(widen_low(base.mantissa), widen_low(exponent), widen_low(y)),
                        wide_power(widen_high(base.mantissa), widen_high(exponent), widen_high(y)));
  const f32x4 half = y * constant<0.5F>();
  result = x < 0 ? (nearest(y) != y ? constant<kNan>() : nearest(half) != half ? -result : result) : result;

  const f32x4 infinite = constant<kInfinity>();
  const i32x4 is_ordinary = (x != 0) & (abs(x) < infinite) & (abs(y) < infinite);
  if (!any(~is_ordinary)) [[likely]]
    return result;
  return is_ordinary
             ? result
             : each_lane(x, y, [](float a, float b) { return static_cast<float>(std::pow(double{a}, double{b})); });
}

FT_FLOAT64_FROM_LIBM(exp)
FT_FLOAT64_FROM_LIBM(expm1)
FT_FLOAT64_FROM_LIBM(tanh)
FT_FLOAT64_FROM_LIBM(sinh)
FT_FLOAT64_FROM_LIBM(cosh)
FT_FLOAT64_FROM_LIBM(log)
FT_FLOAT64_FROM_LIBM(log2)
FT_FLOAT64_FROM_LIBM(log10)
FT_FLOAT64_FROM_LIBM(log1p)
FT_FLOAT64_FROM_LIBM(asinh)
FT_FLOAT64_FROM_LIBM(acosh)
FT_FLOAT64_FROM_LIBM(atanh)
FT_FLOAT64_FROM_LIBM(erf)

template <class V>
FT_INLINE V logaddexp(V a, V b) {
  // Equal infinities have no difference.
  return greater(a, b) + log1p(exp(a == b ? V{} : -abs(a - b)));
}

}  // namespace ft::math
