// The cheap exp of softmax, for kernels that have already subtracted a maximum.
#pragma once

#include "kernels/math_exponential.h"

namespace ft::math {

// For x <= 0 and NaN. Within 2e-7 + 2e-8 |x| relative (8e-8 |x| without a fused multiply-add), exactly 1 at 0,
// and exactly 0 below -87.7.
FT_INLINE f32x4 exp_nonpositive(f32x4 x) {
  const f32x4 log2e = constant<std::numbers::log2e_v<float>>();
  const f32x4 clamped = greater(x, constant<-88.0F>());
  // Rounds to an integer n and leaves the exponent field of 2^n in the low bits. At the clamp that is 0.
  const f32x4 rounder = constant<0x1.8p23F + 127>();
  const f32x4 rounded = madd(clamped, log2e, rounder);
  const f32x4 fraction = madd(clamped, log2e, rounder - rounded);
  return polynomial<0.0013264727F, 0.009671513F, 0.055507336F, 0.24022242F, 0.693147F, 1.0F>(fraction) *
         std::bit_cast<f32x4>(std::bit_cast<i32x4>(rounded) << 23);
}

}  // namespace ft::math
