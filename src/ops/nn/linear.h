#pragma once

#include "ops/nn/fusion.h"
#include "ops/nn/packing.h"

namespace ft {

// x times the transpose of a weight of shape [out, in], along x's last axis.
Tensor linear(const Tensor& x, const LayerWeight& weight, const Fusion& fusion);

}  // namespace ft
