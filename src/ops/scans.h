// Ops that work along one axis and keep it.
#pragma once

#include <optional>

#include "kernels/scan.h"
#include "ops/operand.h"

namespace ft {

using kernels::Scan;

// Running sums or products; without an axis, of the flattened tensor. Records {x} under "cumsum" or
// "cumprod", with the axis, never negative, as its attribute.
Tensor scan(Scan op, const Tensor& x, std::optional<int64_t> axis, Out out = {});

// Differences of neighbours, taken `times` times.
Tensor diff(const Tensor& x, int64_t times, int64_t axis);

enum class Softmax : uint8_t { kPlain, kLog };

// Records {x} under "softmax" or "logSoftmax", with the axis, never negative, as its attribute.
Tensor softmax(Softmax form, const Tensor& x, int64_t axis, Out out = {});

}  // namespace ft
