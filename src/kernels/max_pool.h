#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

// Output i covers the inputs i * stride - padding + tap * dilation, for each tap below `kernel`.
struct PoolAxis {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

struct MaxPool {
  DType dtype;  // Of every array: float32 or float64.
  size_t planes;
  PoolAxis rows;
  PoolAxis columns;
  const void* x;  // Dense.
};

// NaN wins, and a window that holds only padding gives minus infinity.
void max_pool(const MaxPool& job, void* out);
// Each gradient goes to its window's first maximum, or last NaN. The caller clears `of_x`.
void max_pool_backward(const MaxPool& job, const void* of_out, void* of_x);

}  // namespace ft::kernels
