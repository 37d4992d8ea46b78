#pragma once

#include "kernels/linalg/rotations.h"

namespace ft::kernels::linalg {

// A real matrix that is symmetric and tridiagonal, or upper bidiagonal. No element is much above 2^400.
struct Band {
  size_t size;
  double* diagonal;
  double* beside;
};

// Rotates the band until it is diagonal, to the precision of the vectors' dtype, and sorts it. A symmetric one has only
// `left` vectors, and ends in ascending order. The other ends descending, and not negative. False if it does not
// converge.
bool diagonalize(const Band& band, RotatedColumns& left, RotatedColumns* right);

}  // namespace ft::kernels::linalg
