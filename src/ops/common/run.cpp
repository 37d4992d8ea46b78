#include "ops/common/run.h"

#include <algorithm>

#include "base/error.h"

namespace ft {

bool wants_gradient(std::span<const Tensor> operands) {
  return is_grad_enabled &&
         std::ranges::any_of(operands, [](const Tensor& each) { return each && each.requires_grad(); });
}

bool prepare_to_record(std::span<const Tensor> operands, Tensor& result) {
  if (!wants_gradient(operands) || !is_inexact(result.dtype())) return false;
  if (std::ranges::any_of(operands, [&](const Tensor& each) { return each.is_same(result); }))
    result = result.detached();
  return true;
}

void refuse_recorded_value(const Tensor& value) {
  if (wants_gradient({&value, 1})) fail_recorded_value();
}

void fail_recorded_value() {
  fail(ErrorCode::kGrad,
       "cannot write a value that requires gradients in place; detach() it, or write inside noGrad()");
}

}  // namespace ft
