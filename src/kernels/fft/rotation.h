// Complex arithmetic on a vector that holds one point.
#pragma once

#include "base/simd.h"
#include "kernels/fft/points.h"

namespace ft::kernels {

FT_INLINE simd::f64x2 load_point(const Point* point) { return simd::load<simd::f64x2>(point); }
FT_INLINE simd::f64x2 swap_parts(simd::f64x2 x) { return __builtin_shufflevector(x, x, 1, 0); }

// With the parts swapped, these factors make a quarter turn in that direction.
FT_INLINE simd::f64x2 signs_of(Direction direction) {
  static constexpr double kSigns[] = {1, -1, 1};
  return simd::load<simd::f64x2>(kSigns + static_cast<int>(direction));
}

// Multiplies by a factor, or by its conjugate if the signs are the forward ones.
class Rotation {
 public:
  Rotation() = default;
  FT_INLINE Rotation(const Point& factor, simd::f64x2 signs)
      : cosine_(simd::splat<simd::f64x2>(factor.real)), sine_(simd::splat<simd::f64x2>(factor.imaginary) * signs) {}

  FT_INLINE simd::f64x2 operator()(simd::f64x2 x) const { return simd::madd(swap_parts(x), sine_, x * cosine_); }

 private:
  simd::f64x2 cosine_;
  simd::f64x2 sine_;
};

FT_INLINE simd::f64x2 times_root(simd::f64x2 x, const Roots& roots, size_t index, simd::f64x2 signs) {
  const size_t block = index >> roots.shift;
  const simd::f64x2 near = Rotation(roots.coarse[block], signs)(x);
  return near + Rotation(roots.fine[index - (block << roots.shift)], signs)(near);
}

}  // namespace ft::kernels
