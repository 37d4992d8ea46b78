#pragma once

#include <cstddef>

#include "base/dtype.h"
#include "base/specs/steps.h"

namespace ft::kernels {

// Dense arrays of float32 or float64. Those that a method does not use may be null.
struct UpdateArrays {
  DType dtype;
  void* values;
  const void* gradient;
  void* first_moment;  // For SGD, the momentum buffer.
  void* second_moment;
};

// Each updates the elements from `first` up to, and not including, `last`.
void update(const SgdStep& step, const UpdateArrays& arrays, size_t first, size_t last);
void update(const AdamStep& step, const UpdateArrays& arrays, size_t first, size_t last);

}  // namespace ft::kernels
