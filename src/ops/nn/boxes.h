// A box is left, top, right and bottom.
#pragma once

#include <optional>

#include "ops/common/operand.h"

namespace ft {

// The intersection over the union of each of [n, 4] with each of [m, 4].
Tensor box_iou(const Tensor& first, const Tensor& second);

// The int32 indices of the boxes that non-maximum suppression keeps, best first. Boxes of different groups leave each
// other alone, and each group keeps no more than `limit`.
Tensor suppress_boxes(const Tensor& boxes, const Tensor& scores, std::optional<Indices> groups, double threshold,
                      std::optional<int64_t> limit);

}  // namespace ft
