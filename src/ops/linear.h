#pragma once

#include "ops/fusion.h"

namespace ft {

// x times the transpose of a weight of shape [out, in], along x's last axis.
// Recorded as "linear" on x, the weight and the bias, with whether the weight is packed.
Tensor linear(const Tensor& x, const Weight& weight, const Fusion& fusion);

}  // namespace ft
