#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"
#include "base/specs/windows.h"

namespace ft::kernels {

struct MaxPool {
  DType dtype;  // Of every array: float32 or float64.
  size_t planes;
  PoolAxis rows;
  PoolAxis columns;
  const void* x;  // Dense.
};

// NaN wins, and a window that holds only padding gives minus infinity.
// `places`, unless it is null, gets where each maximum is in its plane, or 0 for such a window.
void max_pool(const MaxPool& job, void* out, uint32_t* places = nullptr);
// Each gradient goes to its window's first maximum, or last NaN. The caller clears `of_x`.
void max_pool_backward(const MaxPool& job, const void* of_out, void* of_x);

}  // namespace ft::kernels
