#include "ops/record.h"

#include <algorithm>

namespace ft {

Recorder active_recorder = nullptr;

bool wants_gradient(std::span<const Tensor> inputs) {
  return active_recorder != nullptr &&
         std::ranges::any_of(inputs, [](const Tensor& input) { return input && input.requires_grad(); });
}

Tensor record(const Recording& recording, Tensor result) {
  if (wants_gradient(recording.inputs) && is_float(result.dtype())) active_recorder(recording, result);
  return result;
}

}  // namespace ft
