#pragma once

#include "ops/common/out.h"

namespace ft {

// NumPy's rules: a vector gains an axis and loses it again, and leading axes broadcast.
Tensor matmul(const Tensor& a, const Tensor& b, Out out = {});

}  // namespace ft
