// One pass of Stockham's Fourier transform, which goes between two arrays and so needs no reordering.
#pragma once

#include <cstddef>

#include "kernels/fft/points.h"

namespace ft::kernels {

// A butterfly's cost for each point grows with its radix. Past this, a convolution of twice the length is cheaper.
inline constexpr size_t kLargestRadix = 61;

// From [radix, parts, run] to [parts, radix, run].
struct FourierPass {
  const Point* source;
  Point* target;
  // Entry k * root_step is root k of order radix * parts.
  const Point* roots;
  size_t root_step;
  size_t radix;  // 2, 4, or odd.
  size_t parts;
  size_t run;
  Direction direction;
};

void fourier_pass(const FourierPass& pass);

}  // namespace ft::kernels
