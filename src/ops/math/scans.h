// Ops that work along one axis and keep it.
#pragma once

#include <optional>

#include "base/specs/scan_op.h"
#include "ops/common/out.h"

namespace ft {

// Running sums or products; without an axis, of the flattened tensor.
Tensor scan(ScanOp op, const Tensor& x, std::optional<int64_t> axis, Out out = {});

// Differences of neighbours, taken `times` times.
Tensor diff(const Tensor& x, int64_t times, int64_t axis);

enum class SoftmaxForm : uint8_t { kPlain, kLog };

Tensor softmax(SoftmaxForm form, const Tensor& x, int64_t axis, Out out = {});

}  // namespace ft
