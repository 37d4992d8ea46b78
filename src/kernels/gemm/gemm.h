#pragma once

#include <cstddef>

#include "kernels/map/map.h"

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

// c = a * b, where a is rows x depth and b is depth x columns.
template <class T>
struct Gemm {
  size_t rows;
  size_t columns;
  size_t depth;
  Matrix<const T> a;
  Matrix<const T> b;
  T* c;  // Dense along its rows, and apart from a and b.
  ptrdiff_t c_row_stride;
  bool accumulates = false;  // Adds to c instead of overwriting it.
};

// Uses the free threads, and can itself be called from a task. It takes up to 600 KiB of stack.
void gemm(const Gemm<float>& product);
void gemm(const Gemm<double>& product);

}  // namespace ft::kernels
