#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace ft::kernels {

// Dense arrays of float32 or float64. Those that a method does not use may be null.
struct UpdateArrays {
  DType dtype;
  void* values;
  const void* gradient;
  void* first_moment;  // For SGD, the momentum buffer.
  void* second_moment;
};

struct SgdStep {
  double rate;
  double momentum;
  double weight_decay;
  bool is_nesterov;
};

struct AdamStep {
  double rate;  // Already divided by the first moment's bias correction.
  double beta1;
  double beta2;
  double epsilon;
  double root_correction;  // Multiplies the root of the second moment.
  double weight_decay;     // Adds to the gradient, as Adam has it.
  double shrinkage;        // Multiplies the values, as AdamW has it.
};

// Each updates the elements from `first` up to, and not including, `last`.
void update(const SgdStep& step, const UpdateArrays& arrays, size_t first, size_t last);
void update(const AdamStep& step, const UpdateArrays& arrays, size_t first, size_t last);

}  // namespace ft::kernels
