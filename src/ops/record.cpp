#include "ops/record.h"

#include <algorithm>

#include "base/error.h"

namespace ft {

Recorder active_recorder = nullptr;

bool wants_gradient(std::span<const Tensor> inputs) {
  return active_recorder != nullptr && is_grad_enabled &&
         std::ranges::any_of(inputs, [](const Tensor& input) { return input && input.requires_grad(); });
}

Tensor record(const Recording& recording, Tensor result) {
  if (!wants_gradient(recording.inputs) || !is_float(result.dtype())) return result;
  // An input that is passed through keeps its own history.
  const auto is_result = [&](const Tensor& input) { return input.is_same(result); };
  if (std::ranges::any_of(recording.inputs, is_result)) result = result.detached();
  active_recorder(recording, result);
  return result;
}

void refuse_recorded_value(const Tensor& value) {
  if (wants_gradient({&value, 1})) fail_recorded_value();
}

void fail_recorded_value() {
  fail(ErrorCode::kGrad,
       "cannot write a value that requires gradients in place; detach() it, or write inside noGrad()");
}

}  // namespace ft
