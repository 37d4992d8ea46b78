// The activation functions of neural networks.
#pragma once

#include "kernels/math_exponential.h"

namespace ft::math {

// A constant in the precision of V.
template <class V, double kValue>
FT_INLINE V real() {
  return constant<static_cast<Lane<V>>(kValue)>();
}

template <class V>
FT_INLINE V sigmoid(V x) {
  // exp of a negative number cannot overflow, and keeps the small results precise.
  const V one = real<V, 1.0>();
  const V e = exp(-abs(x));
  return (x < 0 ? e : one) / (one + e);
}

template <class V>
FT_INLINE V gelu(V x) {
  const V half = x * real<V, 0.5>();
  return madd(half, erf(x * real<V, std::numbers::sqrt2 / 2>()), half);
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
