#pragma once

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// If its largest element has this size, scales a matrix so that sums of squares cannot overflow, and small elements are
// as far from underflow as that allows. Returns the power of two that undoes it.
int center(const View& a, double size);

}  // namespace ft::kernels::linalg
