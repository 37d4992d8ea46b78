// Arithmetic whose edge cases differ between C++ and NumPy. Each function takes a vector, or a
// 64-bit integer, and none can trap.
#pragma once

#include <limits>

#include "base/simd.h"
#include "kernels/common/half.h"

namespace ft::math {

using namespace simd;

template <class V>
FT_INLINE V absolute(V x) {
  if constexpr (IsFloat<V>) {
    return abs(x);
  } else {
    return x < V{} ? -x : x;
  }
}

template <class V>
FT_INLINE V sign(V x) {
  return x > V{} ? splat<V>(1) : x < V{} ? -splat<V>(1) : x == V{} ? V{} : x;
}

// Unlike `greater` and `lesser`, these give NaN if either operand is.
template <class V>
FT_INLINE V maximum(V a, V b) {
  return b != b ? b : greater(a, b);
}
template <class V>
FT_INLINE V minimum(V a, V b) {
  return b != b ? b : lesser(a, b);
}

template <class V>
struct Division {
  V quotient;   // Rounded down.
  V remainder;  // With the divisor's sign.
};

template <std::integral T>
FT_INLINE Division<T> divide_lane(T a, T b) {
  if (b == 0) return {0, 0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return {-a, 0};
  const Division<T> truncated{a / b, a % b};
  const bool is_above = truncated.remainder != 0 && (truncated.remainder < T{}) != (b < T{});
  return is_above ? Division<T>{truncated.quotient - 1, truncated.remainder + b} : truncated;
}

template <std::floating_point T>
[[gnu::noinline]] Division<T> divide_lane(T a, T b) {
  auto remainder = static_cast<T>(std::fmod(double{a}, double{b}));
  if (b == 0) return {a / b, remainder};
  T quotient = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) {
    remainder += b;
    quotient -= 1;
  }
  // The division above can land just under the whole number that it stands for.
  const T floored = std::floor(quotient);
  return {std::copysign(quotient - floored > T{0.5} ? floored + 1 : floored, a / b), std::copysign(remainder, b)};
}

template <class V>
FT_INLINE Division<V> divide(V a, V b) {
  if constexpr (std::is_same_v<V, f32x4>) {
    // While the quotient is small, float64 holds every step exactly.
    const i32x4 is_exact = (abs(a) < abs(b) * constant<0x1p21F>()) & (abs(b) < constant<0x1p100F>());
    if (!any(~is_exact)) {
      const f64x2 low = floor(widen_low(a) / widen_low(b));
      const f64x2 high = floor(widen_high(a) / widen_high(b));
      return {narrow(low, high),
              copysign(narrow(widen_low(a) - low * widen_low(b), widen_high(a) - high * widen_high(b)), b)};
    }
  }
  return {each_lane(a, b, [](auto x, auto y) { return divide_lane(x, y).quotient; }),
          each_lane(a, b, [](auto x, auto y) { return divide_lane(x, y).remainder; })};
}

// The op refuses negative integer exponents before this runs.
template <class V>
FT_INLINE V power(V a, V b) {
  return each_lane(a, b, []<class T>(T base, T exponent) -> T {
    if constexpr (std::is_floating_point_v<T>) {
      return std::pow(base, exponent);
    } else {
      T result = 1;
      for (auto bits = static_cast<std::make_unsigned_t<T>>(exponent); bits != 0; bits >>= 1, base *= base) {
        if ((bits & 1) != 0) result *= base;
      }
      return result;
    }
  });
}

// A count that is negative or past the width shifts every bit out.
template <class T>
FT_INLINE bool is_shift_in_range(T count) {
  return static_cast<std::make_unsigned_t<T>>(count) < 8 * sizeof(T);
}

template <class V>
FT_INLINE V shift_left(V a, V b) {
  return each_lane(a, b, []<class T>(T x, T count) -> T { return is_shift_in_range(count) ? x << count : 0; });
}

template <class V>
FT_INLINE V shift_right(V a, V b) {
  return each_lane(a, b, []<class T>(T x, T count) -> T {
    return is_shift_in_range(count) ? x >> count : x < T{} ? -1 : 0;
  });
}

template <class V>
FT_INLINE V infinity() {
  return constant<std::numeric_limits<Lane<V>>::infinity()>();
}

FT_INLINE f64x2 hypot(f64x2 a, f64x2 b) {
  return each_lane(a, b, [](double x, double y) { return std::hypot(x, y); });
}

FT_INLINE f32x4 hypot(f32x4 a, f32x4 b) {
  const auto length = [](f64x2 x, f64x2 y) { return sqrt(x * x + y * y); };
  const f32x4 result = narrow(length(widen_low(a), widen_low(b)), length(widen_high(a), widen_high(b)));
  // An infinite side wins even over NaN.
  const auto infinite = infinity<f32x4>();
  return ((abs(a) == infinite) | (abs(b) == infinite)) ? infinite : result;
}

// Of complex numbers. It may be a rounding further off than `hypot`, which for float64 takes ten times as long.
FT_INLINE f32x4 magnitude(f32x4 re, f32x4 im) { return hypot(re, im); }
FT_INLINE f64x2 magnitude(f64x2 re, f64x2 im) {
  const f64x2 squared = re * re + im * im;
  const auto is_safe = ((squared > constant<0x1p-900>()) & (squared < infinity<f64x2>())) | ((re == 0) & (im == 0));
  return any(~is_safe) ? (is_safe ? sqrt(squared) : hypot(re, im)) : sqrt(squared);
}

// `neighbour(x, step)` adds to the bits of x's magnitude, in the format that is being stepped through.
template <class V, class Neighbour>
FT_INLINE V step_toward(V a, V b, Neighbour neighbour) {
  const auto moves_inward = (a != 0) & ((a < b) == (a < 0));
  const V stepped = neighbour(a == 0 ? copysign(a, b) : a, moves_inward | 1);
  return ((a != a) | (b != b)) ? a + b : a == b ? b : stepped;
}

template <class V>
FT_INLINE V next_after(V a, V b) {
  return step_toward(a, b, [](V x, auto step) { return std::bit_cast<V>(std::bit_cast<decltype(step)>(x) + step); });
}

template <class Half>
FT_INLINE f32x4 next_half_after(f32x4 a, f32x4 b) {
  return step_toward(a, b,
                     [](f32x4 x, i32x4 step) { return Half::widen(Half::narrow(x) + std::bit_cast<u32x4>(step)); });
}

template <class V>
FT_INLINE auto is_close(V a, V b, V relative, V absolute, V nan_is_equal) {
  const auto is_within = (abs(a - b) <= absolute + relative * abs(b)) & (abs(b) < infinity<V>());
  return is_within | (a == b) | ((nan_is_equal != 0) & (a != a) & (b != b));
}

}  // namespace ft::math
