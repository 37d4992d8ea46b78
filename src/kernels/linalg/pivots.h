// Elimination seldom leaves a pivot of exactly zero in a singular matrix. It leaves the rounding error of the terms
// that cancelled. Judging by those terms, and not by the matrix's norm, lets badly scaled matrices pass.
#pragma once

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// The most that such a pivot is, as a share of the sum of the terms' sizes. It catches about nine in ten singular
// matrices, and needs a condition number near the reciprocal of the precision.
constexpr double noise_share(size_t width) { return 4 * (width == sizeof(double) ? 0x1p-52 : 0x1p-23); }

// For a matrix that holds both L and U.
bool has_noise_for_pivot(const View& factors);

}  // namespace ft::kernels::linalg
