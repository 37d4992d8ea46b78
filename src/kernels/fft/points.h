// What the kernels of the Fourier transform work on.
#pragma once

#include <cstddef>

namespace ft::kernels {

// A complex number, which fills one vector.
struct Point {
  double real;
  double imaginary;
};

// Tables hold roots of unity with positive angles. The forward transform turns the other way.
enum class Direction : bool { kForward, kInverse };

constexpr Direction opposite(Direction direction) {
  return direction == Direction::kForward ? Direction::kInverse : Direction::kForward;
}

// The roots of unity of some order, in about twice its square root of points: root k is the product of
// coarse[k >> shift] and the entry of `fine` at the bits that this shifts out.
struct Roots {
  Point* fine;
  Point* coarse;
  int shift;
};

}  // namespace ft::kernels
