#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

struct Angles {
  size_t count;
  size_t pairs;
  double first_position;
  const double* positions;    // Null for 0, 1, 2...
  const double* frequencies;  // Null for base^(-pair / pairs).
  double base;
};

// Fills [count, pairs] with (first_position + position) * frequency. The angles are brought within half a turn in
// float64, so that float32 holds those of late positions precisely.
void rotary_angles(DType dtype, void* angles, const Angles& job);

struct RotaryRows {
  DType dtype;  // Of every array: float32 or float64.
  bool is_interleaved;
  size_t rows;  // Row n stands at position n % positions.
  size_t row_length;
  size_t positions;
  size_t pairs;
  void* x;
  const void* cosines;  // [positions, pairs], like the sines.
  const void* sines;
};

// Turns the first pairs of each dense row, in place.
void rotate(const RotaryRows& job);

}  // namespace ft::kernels
