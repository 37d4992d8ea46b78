#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace ft::kernels {

// Two axes of strided elements, with steps in bytes. A step may be zero or negative.
struct Plane {
  std::byte* data;
  ptrdiff_t row_step;
  ptrdiff_t column_step;
};

// The side of the squares in which a large transposed plane is copied.
inline constexpr size_t kTransposedSide = 256;

// Copies the bits of `rows` x `columns` elements of `width` bytes. The planes do not overlap.
void copy_bits(size_t width, const Plane& target, const Plane& source, size_t rows, size_t columns);

// The same for any dtype, keeping the counts of strings right.
void copy_elements(DType dtype, const Plane& target, const Plane& source, size_t rows, size_t columns);

}  // namespace ft::kernels
