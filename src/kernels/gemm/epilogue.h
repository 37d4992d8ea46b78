#pragma once

#include <cmath>
#include <cstddef>

#include "base/dtype.h"
#include "kernels/map/map.h"

namespace ft::kernels {

// What a layer does to its sums while they are still in cache: activation(sum + bias + residual).
// All arrays have the sums' type.
struct Epilogue {
  const void* row_bias = nullptr;
  const void* column_bias = nullptr;
  const void* residual = nullptr;  // Laid out like the result.
  bool is_relu = false;
  float ceiling = INFINITY;  // Only with `is_relu`.
  const MapKernel* activation = nullptr;

  bool is_empty() const {
    return row_bias == nullptr && column_bias == nullptr && residual == nullptr && !is_relu && activation == nullptr;
  }

  // The epilogue of the part of the result that starts at this row and this many elements in.
  Epilogue from(size_t row, size_t offset, size_t width) const;

  // Finishes `count` sums of one row, from `column` on, into result[offset] and those after it.
  void apply(float* result, const float* sums, size_t row, size_t column, size_t offset, size_t count) const;
  void apply(DType dtype, void* result, const void* sums, size_t row, size_t column, size_t offset, size_t count) const;
};

}  // namespace ft::kernels
