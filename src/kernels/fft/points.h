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

// The roots of unity of some order, in two short tables: root k is coarse[k >> shift] * (1 + fine[the other bits]).
// The fine entries are small, so their rounding errors hardly count.
struct Roots {
  Point* fine;
  Point* coarse;
  int shift;
};

}  // namespace ft::kernels
