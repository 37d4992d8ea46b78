// The methods of linear algebra, each for one matrix of a batch. They use the free threads, and can be called from a
// task.
#pragma once

#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// The results are those of primitives::Decompose. One that is not wanted has a width of zero.
struct Problem {
  View a = {};
  View b = {};
  View results[3] = {};
  bool is_upper = false;
  bool is_strict = false;  // Refuses a matrix that only rounding keeps from being singular.

  static constexpr size_t kViews = 5;
  View& view(size_t slot) { return slot == 0 ? a : slot == 1 ? b : results[slot - 2]; }
};

// Null, or the end of a sentence that says what is wrong with the matrix.
using Fault = const char*;
inline constexpr Fault kSingular = "is singular";
inline constexpr Fault kNearlySingular = "is singular, or too nearly so for its dtype";
inline constexpr Fault kIndefinite = "is not positive definite";
inline constexpr Fault kNotFinite = "has NaN or infinity";
inline constexpr Fault kNoConvergence = "did not converge";

using Method = Fault(const Problem&, Workspace&);

// Without b, the inverse.
Method solve;
Method determinant;
Method solve_triangular;
Method cholesky;
Method qr;
Method eigh;
Method svd;
Method eig;

}  // namespace ft::kernels::linalg
