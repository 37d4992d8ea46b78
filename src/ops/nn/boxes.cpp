#include "ops/nn/boxes.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/math/sorting.h"
#include "ops/nn/layer_support.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

void check_boxes(const Tensor& boxes) {
  if (boxes.rank() != 2 || boxes.dim(1) != 4)
    fail(ErrorCode::kShape, "boxes must have shape [count, 4], got {}", boxes.shape());
}

// [2, 2, count]: the near corners and then the far ones, with the boxes last, where vectors run.
Tensor corners_of(const Tensor& boxes, DType dtype) {
  check_boxes(boxes);
  return reshape(dense_input(transpose(boxes), dtype), {2, 2, boxes.dim(0)});
}

Tensor area_of(const Tensor& sides) { return mul(select(sides, 0, 0), select(sides, 0, 1)); }

Tensor picked(const Tensor& x, const Tensor& indices) { return take(x, {indices}, 0); }

}  // namespace

Tensor box_iou(const Tensor& first, const Tensor& second) {
  const DType dtype = float_dtype(promote(first.dtype(), second.dtype()));
  const std::vector<Tensor> a = unstack(expand_dims(corners_of(first, working_float(dtype)), {3}), 0);
  const std::vector<Tensor> b = unstack(expand_dims(corners_of(second, working_float(dtype)), {2}), 0);
  const Tensor overlap = sub(binary(ElementOp::kMinimum, a[1], b[1]), binary(ElementOp::kMaximum, a[0], b[0]));
  const Tensor shared = area_of(clip(overlap, 0.0, {}));
  return as_dtype(div(shared, sub(add(area_of(sub(a[1], a[0])), area_of(sub(b[1], b[0]))), shared)), dtype);
}

Tensor suppress_boxes(const Tensor& boxes, const Tensor& scores, std::optional<Indices> groups, double threshold,
                      std::optional<int64_t> limit) {
  check_boxes(boxes);
  const Dims count{boxes.dim(0)};
  if (scores.shape() != count) fail(ErrorCode::kShape, "scores must have shape {}, got {}", count, scores.shape());
  if (groups && (groups->tensor.shape() != count || !is_integer(groups->tensor.dtype()))) {
    fail(ErrorCode::kShape, "idxs must be {} integers, got {} of shape {}", count[0], groups->tensor.dtype(),
         groups->tensor.shape());
  }
  if (threshold != threshold) fail(ErrorCode::kArgument, "iouThreshold must not be NaN");
  require_reals(scores.dtype());
  const NoGrad unrecorded;
  const Tensor by_score = argsort(scores, 0, true);
  Tensor ordered = picked(dense_input(boxes, working_float(boxes.dtype())), by_score);
  Tensor labels;
  Tensor ranks;
  if (groups) {
    labels = picked(as_dtype(groups->tensor, DType::kInt64), by_score);
    ranks = argsort(labels, 0);
    labels = picked(labels, ranks);
    ordered = picked(ordered, ranks);
  }
  const primitives::Suppress primitive{threshold, std::max<int64_t>(limit.value_or(count[0]), 0)};
  const Tensor kept = true_positions(run(primitive, {ordered, labels}, Tensor::empty(count, DType::kBool)));
  return picked(by_score, groups ? sort(picked(ranks, kept), 0) : kept);
}

}  // namespace ft
