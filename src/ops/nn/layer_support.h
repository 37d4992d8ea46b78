// What the ops behind flattensor/nn share.
#pragma once

#include "base/specs/windows.h"
#include "core/tensor.h"

namespace ft {

// x, contiguous and of `dtype`, by way of an op that gradients pass through. None stays none.
Tensor dense_input(const Tensor& x, DType dtype);

// For a layer that would copy all of x: drops the inputs that lie between the windows along an axis, if that saves
// time, and changes the windows to match. The axis counts from the end.
void drop_unread(Tensor& x, int axis, PoolAxis& windows);

// A resizing layer's float values in its result's dtype. uint8 pixels stay that, since float pixels run from 0 to 1.
Tensor as_resized(const Tensor& values, DType input_dtype);

// One value for each of `count` axes, from that many or from one, each from `least` to `most`.
Dims per_axis(const Dims& values, int count, int64_t least, const char* name, int64_t most = INT32_MAX);

// For messages: what the axes after the channels are called, when there are one to three.
const char* spatial_axis_names(int count);

}  // namespace ft
