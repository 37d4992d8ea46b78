#pragma once

#include <cstddef>

namespace ft::kernels {

// Strides count elements, and may be zero or negative.
template <class T>
struct Matrix {
  T* data;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride = 1;

  Matrix transposed() const { return {data, column_stride, row_stride}; }
  Matrix from(size_t row, size_t column) const {
    return {data + static_cast<ptrdiff_t>(row) * row_stride + static_cast<ptrdiff_t>(column) * column_stride,
            row_stride, column_stride};
  }
};

}  // namespace ft::kernels
