#pragma once

#include "kernels/linalg/diagonalize.h"
#include "kernels/linalg/reflectors.h"

namespace ft::kernels::linalg {

// Reflects a matrix into a real band. What is left of it is kept as a - x y*, so that many steps share one product.
class Reduction {
 public:
  // For a matrix that is not wide.
  Reduction(const View& like, size_t rows, size_t columns, Workspace& workspace);

  const Band& band() const { return band_; }

  // Both leave the reflectors from the left in `a`. Those that are returned skip the first row of what they act on.
  Reflectors tridiagonalize(const View& a);
  // The vectors from the right go to `right`, a square of zeros.
  Reflectors bidiagonalize(const View& a, const View& right);
  Reflectors left_reflectors(const View& a) const { return {a, divisors_.column(0)}; }

 private:
  double eliminate(const View& vector, size_t side, size_t index);
  View next_column(const View& pending) const;
  void drop(size_t rows, size_t columns);
  void settle(const View& target);
  void make_room();

  View a_;
  View x_;
  View y_;
  size_t pending_ = 0;
  View weights_;
  View divisors_;
  Band band_;
};

}  // namespace ft::kernels::linalg
