// Loops and loads for kernels that are written once for every type of lane.
#pragma once

#include <limits>

#include "base/dtype.h"
#include "base/simd.h"

namespace ft::kernels {

template <class T>
inline constexpr T kMinusInfinity = -std::numeric_limits<T>::infinity();

// Calls body(T{}), where T is the type of `dtype`, float32 or float64.
template <class Body>
FT_INLINE void with_float_type(DType dtype, Body body) {
  if (dtype == DType::kFloat64) {
    body(double{});
  } else {
    body(float{});
  }
}

// Covers `count` elements with calls of body(V{}, index), where V is a vector and, for the rest, T.
template <class T, class Body>
FT_INLINE void for_lanes(size_t count, Body body) {
  using V = simd::Vector<T>;
  size_t index = 0;
  for (; index + simd::kLanes<V> <= count; index += simd::kLanes<V>) body(V{}, index);
  for (; index < count; ++index) body(T{}, index);
}

// Loads elements that lie `stride` apart, and reads nothing past the last.
template <class V>
FT_INLINE V load_strided(const simd::Lane<V>* first, size_t stride) {
  if constexpr (simd::kLanes<V> == 4) {
    if (stride == 1) return simd::load<V>(first);
    if (stride == 2) return __builtin_shufflevector(simd::load<V>(first), simd::load<V>(first + 3), 0, 2, 5, 7);
    return V{first[0], first[stride], first[2 * stride], first[3 * stride]};
  } else if constexpr (simd::kLanes<V> == 2) {
    return V{first[0], first[stride]};
  } else {
    return *first;
  }
}

// out = in * factor. `out` may be `in`.
template <class T>
[[gnu::noinline]] void scale_row(T* out, const T* in, T factor, size_t count) {
  for_lanes<T>(count, [&]<class V>(V, size_t at) { simd::store(out + at, simd::load<V>(in + at) * factor); });
}

// out += in * factor.
template <class T>
[[gnu::noinline]] void add_scaled_row(T* out, const T* in, T factor, size_t count) {
  using namespace simd;
  for_lanes<T>(count, [&]<class V>(V, size_t at) {
    store(out + at, madd(load<V>(in + at), splat<V>(factor), load<V>(out + at)));
  });
}

}  // namespace ft::kernels
