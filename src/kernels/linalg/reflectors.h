// Householder reflectors, I - v v* / divisor. Each v starts with a one, or is all zeros and stands for the identity.
#pragma once

#include "kernels/linalg/numbers.h"
#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

// Overwrites x with v, and sets divisors[index], so that the reflector's adjoint takes x to a real multiple of the
// first axis. Returns that multiple.
double make_reflector(const View& x, const View& divisors, size_t index);

// The product of the reflectors in a matrix's columns. Column j has zeros above row j.
struct Reflectors {
  View vectors;
  View divisors;

  Reflectors range(size_t first, size_t count) const;
};

// Applies reflectors a block at a time, as three products and a small triangular solve.
class Mirror {
 public:
  // For at most that many reflectors, and matrices of at most that many columns.
  Mirror(const View& like, size_t reflectors, size_t columns, Workspace& workspace);

  // c = Q * c. With `is_identity`, c has to start as columns of the identity, whose zeros are then skipped.
  void apply(const Reflectors& q, const View& c, bool is_identity) const;
  // c = Q* * c or Q * c, for reflectors that fit one block.
  void apply_block(const Reflectors& q, const View& c, bool takes_adjoint) const;
  // Sets c, which is zeros, to the first columns of Q.
  void form(const Reflectors& q, const View& c) const;

  // Factors a into Q, which stays in its first columns, and r, which starts as zeros.
  Reflectors factor(const View& a, const View& divisors, const View& r) const;

 private:
  View overlaps_;
  View weights_;
};

}  // namespace ft::kernels::linalg
