// How an op reaches its device and the gradient tape. One that is composed of other ops needs none of this.
#pragma once

#include <span>

#include "primitives/backend.h"
#include "primitives/tape.h"

namespace ft {

// Whether `record` would act on these operands. Some may be none.
bool wants_gradient(std::span<const Tensor> operands);

// The same for a result, which is detached if it is one of the operands, so that this keeps its own history.
bool prepare_to_record(std::span<const Tensor> operands, Tensor& result);

// Tells the tape how `result` came about, and returns it.
template <class Primitive>
Tensor record(const Primitive& primitive, const typename Primitive::Operands& operands, Tensor result) {
  if (prepare_to_record(operands, result)) tape->record(primitive, operands, result);
  return result;
}

// Computes `result` on its device, records it if the primitive has a rule, and returns it.
template <class Primitive>
Tensor run(const Primitive& primitive, const typename Primitive::Operands& operands, Tensor result) {
  backend_of(result).run(primitive, operands, result);
  if constexpr (requires { tape->record(primitive, operands, result); }) {
    if (prepare_to_record(operands, result)) tape->record(primitive, operands, result);
  }
  return result;
}

// A check of values: the error, unless all of a bool tensor is true.
inline void require(const Tensor& truths, const primitives::Requirement& requirement) {
  truths.settle();
  backend_of(truths).require(truths, requirement);
}

// For ops that write in place, which the tape cannot follow: a GRAD error if `value` would be recorded.
void refuse_recorded_value(const Tensor& value);
[[noreturn]] void fail_recorded_value();

}  // namespace ft
