// What linear algebra does to the elements of a view one by one.
#pragma once

#include "kernels/linalg/numbers.h"
#include "kernels/linalg/view.h"

namespace ft::kernels::linalg {

Number get(const View& x, size_t row, size_t column);
// A real matrix keeps only the real part.
void set(const View& x, size_t row, size_t column, Number value);

// Over the shape of `target`, which may have another dtype.
void copy(const View& target, const View& source);
void fill(const View& x, Number value);
void clear(const View& x);
// The rows may be the same one.
void swap_rows(const View& x, size_t first, size_t second);
void swap_columns(const View& x, size_t first, size_t second);
// Copies a square matrix's upper triangle, without the diagonal, from a view that may be its own adjoint.
void copy_above_diagonal(const View& target, const View& source);
void clear_above_diagonal(const View& x);

void divide(const View& x, Number divisor);
// x *= 2^exponent.
void shift(const View& x, int exponent);

struct Largest {
  double size;  // As `size_of` gives it. NaN counts as the largest of all.
  size_t row;   // The first that has it, in a vector.
};
Largest largest(const View& x);

// Scales x by a power of two so that its largest element is just under 2^exponent, and returns the power that undoes
// it.
int normalize(const View& x, int exponent);

}  // namespace ft::kernels::linalg
