// The roots of unity and other tables that a Fourier transform reads.
#pragma once

#include <cstddef>

#include "kernels/fft/points.h"

namespace ft::cpu {

using kernels::Direction;
using kernels::Point;
using kernels::Roots;

// Hands out one table after another. A plan takes its tables twice: from no memory, to learn their size, and then
// from where they lie.
struct Tables {
  Point* start = nullptr;
  // Whether the plan must compute them.
  bool is_blank = false;
  size_t used = 0;

  Point* take(size_t count);
  Roots take_roots(size_t order);
};

// out[k] = root k * step
void list_roots(Point* out, size_t count, const Roots& roots, size_t step);

inline constexpr size_t kKeptPoints = 16384;

// The place for the tables that `key` names, of at most `kKeptPoints`. They last until the next call. Main thread only.
Tables kept_tables(size_t key, size_t count);

}  // namespace ft::cpu
