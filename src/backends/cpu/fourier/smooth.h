// The Fourier transform of a length whose prime factors are small.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/fourier/tables.h"

namespace ft::cpu {

// Stockham's method, on the columns of [length, columns].
struct Stockham {
  size_t length;
  size_t passes;
  uint8_t radices[20];  // Enough for 2^30 points.
  Point* roots;

  // Is false if the length has too large a factor.
  bool plan(size_t points);
  // Goes from `in` to `first`, then to `second` and back, and returns where the last pass ended. `second` may be `in`.
  const Point* run(const Point* in, Point* first, Point* second, size_t columns, Direction direction) const;
};

// A signal that would not stay in the cache is seen as a matrix. Its columns are transformed, a block at a time, and
// become rows with their twiddles. Then the new columns are transformed.
class SmoothTransform {
 public:
  // Is false if the length has too large a factor.
  bool plan(size_t length);
  void take(Tables& tables);

  // Only then can threads share one signal.
  bool is_split() const { return stages_[1].length > 1; }
  // The scratch that each thread needs.
  size_t scratch_points() const;
  // `in` is not `out`, and is left as it was.
  void run(const Point* in, Point* out, Point* scratch, size_t threads, Direction direction) const;

 private:
  size_t length_;
  // The first is the longer. The second has a length of 1 if the signal is not split.
  Stockham stages_[2];
  Roots roots_;
};

// The least product of 2s, 3s and 5s that is at least `least`.
size_t next_smooth(size_t least);

}  // namespace ft::cpu
