// Linear algebra on each matrix of [..., rows, columns], in float32, float64 or a complex dtype.
#pragma once

#include "primitives/operands.h"

namespace ft::primitives {

// The results of each. Those in brackets may be none, and values that are always real have a real dtype.
enum class Decomposition : uint8_t {
  kSolve,        // x, which is the inverse if there is no b
  kSolveLower,   // x, from that triangle alone
  kSolveUpper,   //
  kDeterminant,  // the determinant; or its sign, [and the logarithm of its modulus]
  kCholesky,     // L, from the lower triangle
  kQr,           // [Q], R, whose shapes say how much of them is wanted
  kEigh,         // ascending eigenvalues, [eigenvectors], from the lower triangle
  kSvd,          // [U], descending singular values, [Vh], as for kQr
  kEig,          // complex eigenvalues, [eigenvectors]
};

// a and b have one dtype and one batch shape. All results are among the operands, and the call's own is any of them.
// A matrix that the method cannot take is a LINALG error.
struct Decompose {
  using Operands = Tensors<5>;  // a, b, three results
  Decomposition method;
  // For kSolve: whether a matrix that only rounding keeps from being singular is an error too.
  bool is_strict = false;
};

}  // namespace ft::primitives
