#pragma once

#include <initializer_list>

#include "base/specs/element_op.h"
#include "core/tensor.h"

namespace ft::cpu {

// result = op(operands...), computed in float64, where a primitive needs such a step.
void compute_wide(ElementOp op, const Tensor& result, std::initializer_list<Tensor> operands);

}  // namespace ft::cpu
