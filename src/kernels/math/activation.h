// The activation functions of neural networks.
#pragma once

#include "kernels/math/exp_nonpositive.h"

namespace ft::math {

// A constant in the precision of V.
template <class V, double kValue>
FT_INLINE V real() {
  if constexpr (std::is_class_v<V>) {
    return kValue;
  } else {
    return constant<static_cast<Lane<V>>(kValue)>();
  }
}

template <class V>
FT_INLINE V sigmoid(V x) {
  // exp of a negative number cannot overflow, and keeps the small results precise.
  const V one = real<V, 1.0>();
  const V e = exp(-abs(x));
  return (x < 0 ? e : one) / (one + e);
}

FT_INLINE f64x2 gelu(f64x2 x) {
  const f64x2 half = x * constant<0.5>();
  return madd(half, erf(x * constant<std::numbers::sqrt2 / 2>()), half);
}

// max(x, 0) - |x| Φ(-|x|), which takes one polynomial where erf takes two.
FT_INLINE f32x4 gelu(f32x4 x) {
  const f32x4 t = lesser(abs(x), constant<16.0F>());
  const f32x4 log2_tail = polynomial<-2.3349485e-06F, 3.373781e-05F, -0.0001612938F, -0.00019170361F, 0.0071268654F,
                                     -0.05253361F, -0.4591983F, -1.151106F, -1.0F>(t);
  return greater(x, f32x4{}) - t * ExpNonpositive().of_two(log2_tail);
}

// 0.5 * (1 + tanh(u)) is sigmoid(2u).
template <class V>
FT_INLINE V gelu_tanh(V x) {
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid(x * madd(x * x, real<V, kScale * 0.044715>(), real<V, kScale>()));
}

template <class V>
FT_INLINE V softplus(V x, V beta, V threshold) {
  const V scaled = x * beta;
  return scaled > threshold ? x : log1p(exp(scaled)) / beta;
}

template <class V>
FT_INLINE V hardswish(V x) {
  const V six = real<V, 6.0>();
  return x * lesser(greater(x + real<V, 3.0>(), V{}), six) / six;
}

}  // namespace ft::math
