// Sets of axes, as reductions take them.
#pragma once

#include <cstdint>
#include <optional>

#include "base/dims.h"

namespace ft {

// Bit i stands for axis i.
using AxisSet = uint32_t;

AxisSet axis_set(const std::optional<Dims>& axes, int rank);
Dims axes_in(AxisSet axes);
// `shape` with size one at each of the axes.
Dims kept_shape(const Dims& shape, AxisSet axes);
// The same, or without those axes.
Dims result_shape(const Dims& shape, AxisSet axes, bool keepdims);
// How many elements go into each result.
int64_t reduced_count(const Dims& shape, AxisSet axes);

}  // namespace ft
