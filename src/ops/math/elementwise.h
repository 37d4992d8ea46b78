#pragma once

#include <optional>

#include "base/specs/element_op.h"
#include "ops/common/operand.h"
#include "ops/common/out.h"

namespace ft {

Tensor unary(ElementOp op, const Tensor& x, Out out = {});
Tensor unary_with(ElementOp op, const Tensor& x, const ElementParameters& parameters, Out out = {});
Tensor binary(ElementOp op, const Operand& a, const Operand& b, Out out = {});

// The commonest ops, for code that is written in ops.
inline Tensor add(const Operand& a, const Operand& b) { return binary(ElementOp::kAdd, a, b); }
inline Tensor sub(const Operand& a, const Operand& b) { return binary(ElementOp::kSub, a, b); }
inline Tensor mul(const Operand& a, const Operand& b) { return binary(ElementOp::kMul, a, b); }
inline Tensor div(const Operand& a, const Operand& b) { return binary(ElementOp::kDiv, a, b); }

// x itself unless it is complex.
Tensor conj(const Tensor& x);
Tensor angle(const Tensor& x, Out out = {});

Tensor where(const Tensor& condition, const Operand& a, const Operand& b, Out out = {});
Tensor clip(const Tensor& x, const std::optional<Operand>& low, const std::optional<Operand>& high, Out out = {});
// A missing replacement for an infinity is the dtype's largest or lowest finite value.
Tensor nan_to_num(const Tensor& x, double nan, std::optional<double> posinf, std::optional<double> neginf,
                  Out out = {});
Tensor isclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan, Out out = {});

}  // namespace ft
