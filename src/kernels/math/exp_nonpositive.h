// The cheap exp of softmax, for kernels that have already subtracted a maximum.
#pragma once

#include "kernels/math/exponential.h"

namespace ft::math {

// For x <= 0 and NaN. Within 3e-7 + 8e-8 |x| relative, exactly 1 at 0, and exactly 0 below -87.7.
// An instance made before a loop keeps its constants in registers.
class ExpNonpositive {
 public:
  FT_INLINE f32x4 operator()(f32x4 x) const {
    const f32x4 clamped = greater(x, lowest_);
    const f32x4 rounded = madd(clamped, log2e_, rounder_);
    return join(rounded, madd(clamped, log2e_, rounder_ - rounded));
  }

  // 2^x, likewise.
  FT_INLINE f32x4 of_two(f32x4 x) const {
    const f32x4 clamped = greater(x, constant<-127.0F>());
    const f32x4 rounded = clamped + rounder_;
    return join(rounded, clamped + (rounder_ - rounded));
  }

 private:
  static constexpr size_t kTerms = 6;

  FT_INLINE f32x4 join(f32x4 rounded, f32x4 fraction) const {
    f32x4 power = series_[0];
    FT_UNROLL for (size_t i = 1; i < kTerms; ++i) power = madd(power, fraction, series_[i]);
    return power * std::bit_cast<f32x4>(std::bit_cast<i32x4>(rounded) << 23);
  }

  f32x4 lowest_ = constant<-88.0F>();
  f32x4 log2e_ = constant<std::numbers::log2e_v<float>>();
  // At `lowest_`, the exponent field that this leaves is 0.
  f32x4 rounder_ = constant<kExponentRounder>();
  // Of 2^fraction, highest degree first.
  f32x4 series_[kTerms] = {constant<0.0013264727F>(), constant<0.009671513F>(), constant<0.055507336F>(),
                           constant<0.24022242F>(),   constant<0.693147F>(),    constant<1.0F>()};
};

FT_INLINE f32x4 exp_nonpositive(f32x4 x) { return ExpNonpositive()(x); }

}  // namespace ft::math
