// Plain loops in doubles for real matrices of a few rows, where directing the work would cost more than doing it.
#pragma once

#include "kernels/linalg/methods.h"

namespace ft::kernels::linalg {

// The answer of a shortcut to a matrix that is too large, complex, or has values of extreme size.
inline constexpr char kDeclined[] = "";

inline constexpr size_t kMostTinyRows = 16;

using Shortcut = Fault(const Problem&);

Shortcut tiny_solve;
Shortcut tiny_determinant;
Shortcut tiny_cholesky;
Shortcut tiny_eigh;

}  // namespace ft::kernels::linalg
