// Stockham's Fourier transform, which passes between two arrays and so needs no reordering.
#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace ft::kernels {

// Complex numbers as two arrays of float32 or float64.
struct SplitComplex {
  std::byte* real;
  std::byte* imaginary;

  // Transforming this is transforming the numbers themselves the other way.
  SplitComplex swapped() const { return {imaginary, real}; }
};

// Elements past the end of each array that a transform may read and write.
inline constexpr size_t kStockhamSlack = 4;

// Whether the prime factors of a length are all small enough.
bool suits_stockham(size_t length);

// Transforms the columns of [length, columns] forward, and returns whichever of the two arrays then has the result.
// The other becomes `spare`. Entry k of `roots` is exp(-2 pi i k / length).
SplitComplex stockham(DType dtype, size_t length, size_t columns, const SplitComplex& roots, SplitComplex values,
                      SplitComplex& spare);

}  // namespace ft::kernels
