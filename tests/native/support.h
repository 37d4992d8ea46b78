#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "base/error.h"
#include "core/copy.h"
#include "core/tensor.h"

namespace ft::testing {

// Whole numbers from -4 to 4, whose sums and products are exact in any order.
inline Tensor small_integers(const Dims& shape, uint32_t seed, DType dtype = DType::kFloat32) {
  const Tensor values = Tensor::empty(shape, DType::kInt32);
  std::mt19937 engine(seed);
  for (size_t index = 0; index < values.size(); ++index)
    values.data<int32_t>()[index] = static_cast<int32_t>(engine() % 9) - 4;
  return copy_of(values, dtype);
}

inline std::vector<double> values_of(const Tensor& tensor) {
  const Tensor wide = copy_of(tensor, DType::kFloat64);
  return {wide.data<double>(), wide.data<double>() + wide.size()};
}

// The code of the error that `action` throws, or -1.
template <class Action>
int error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return static_cast<int>(error.code);
  }
  return -1;
}

}  // namespace ft::testing
