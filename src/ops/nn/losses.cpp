#include "ops/nn/losses.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/math/scans.h"
#include "ops/shape/copying.h"
#include "ops/shape/indexing.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

using enum ElementOp;

// PyTorch's default.
constexpr int64_t kIgnoredClass = -100;
// Past this, softplus(x) is x even in float64.
constexpr double kSoftplusThreshold = 40;

// Half-precision losses are computed in float32, and rounded once.
Tensor widened(const Tensor& x, const char* what) {
  require_floats(x.dtype(), what);
  return as_dtype(x, working_float(x.dtype()));
}

// With `shares`, the mean divides by their sum in place of the count.
Tensor reduce_losses(const Tensor& losses, std::string_view reduction, DType dtype, const Tensor& shares = {}) {
  if (reduction == "none") return as_dtype(losses, dtype);
  if (reduction == "sum") return as_dtype(sum(losses), dtype);
  return as_dtype(shares ? div(sum(losses), sum(shares)) : mean(losses), dtype);
}

// Broadcasting the other way, as between shapes [n, 1] and [n], would silently compare every pair.
Tensor matched(const Operand& operand, const Tensor& x, const char* what) {
  const Tensor tensor = operand.to_tensor(x.dtype());
  if (broadcast_shapes(x.shape(), tensor.shape()) != x.shape()) {
    fail(ErrorCode::kShape, "{} has shape {}, which does not broadcast to the input's shape {}", what, tensor.shape(),
         x.shape());
  }
  return as_dtype(tensor, x.dtype());
}

struct Classifier {
  Tensor logits;
  int axis;
  Tensor weight;  // None, or of the logits' rank.
  double smoothing;

  double smoothed_share() const { return smoothing / static_cast<double>(logits.dim(axis)); }
  Tensor log_probabilities() const { return softmax(SoftmaxForm::kLog, logits, axis); }
  Tensor weighted_sum(const Tensor& terms) const { return sum(weight ? mul(terms, weight) : terms, Dims{axis}, true); }

  // The log-probability of each given class, mixed with the others' by the smoothing.
  Tensor likelihood(const Tensor& classes, const Tensor& class_weights) const {
    std::optional<NoGrad> fused;
    if (smoothing == 0) fused.emplace();
    const Tensor logs = log_probabilities();
    Tensor chosen = take_along_axis(logs, {classes}, axis);
    fused.reset();
    if (smoothing == 0) chosen = record(primitives::LogLikelihood{axis}, {logits, logs, classes}, chosen);
    if (weight) chosen = mul(chosen, class_weights);
    return smoothing == 0 ? chosen : add(mul(chosen, 1 - smoothing), mul(weighted_sum(logs), smoothed_share()));
  }
};

// Unlike an index, a class is never negative.
void check_classes(const Tensor& classes, int64_t count) {
  if (classes.size() == 0) return;
  constexpr const char* kPattern = "target {} is out of range for {} classes";
  const Tensor lowest = reduce(Reduction::kMin, classes);
  require(binary(kGe, lowest, 0.0), {ErrorCode::kIndex, kPattern, {lowest, count}});
  const Tensor highest = reduce(Reduction::kMax, classes);
  require(binary(kLt, highest, Scalar(count)), {ErrorCode::kIndex, kPattern, {highest, count}});
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, Indices given, const Tensor& weight, std::optional<int64_t> ignore_index,
                     double smoothing, std::string_view reduction) {
  if (logits.rank() == 0) fail(ErrorCode::kShape, "logits need an axis of classes, got shape []");
  if (!(smoothing >= 0 && smoothing <= 1)) {
    fail(ErrorCode::kArgument, "labelSmoothing must be from 0 to 1, got {}", smoothing);
  }
  const int axis = logits.rank() == 1 ? 0 : 1;
  const int64_t count = logits.dim(axis);
  Classifier classifier{widened(logits, "logits"), axis, {}, smoothing};
  const DType dtype = classifier.logits.dtype();
  if (weight) {
    if (weight.shape() != Dims{count})
      fail(ErrorCode::kShape, "weight must have shape [{}], got {}", count, weight.shape());
    classifier.weight = reshape(as_dtype(weight, dtype), Dims::filled(logits.rank(), 1).with(axis, count));
  }
  Dims rows = logits.shape();
  rows.erase(axis);

  const Tensor& targets = given.tensor;
  const bool has_classes = is_integer(targets.dtype());
  if (!has_classes) require_floats(targets.dtype(), "targets that are not integers");
  if (targets.shape() != (has_classes ? rows : logits.shape())) {
    fail(ErrorCode::kShape,
         "logits of shape {} need integer classes of shape {} or float probabilities of shape {}, got {} {}",
         logits.shape(), rows, logits.shape(), targets.dtype(), targets.shape());
  }
  if (!has_classes) {
    if (ignore_index)
      fail(ErrorCode::kArgument, "ignoreIndex needs integer classes, but the targets are probabilities");
    const Tensor shares = add(mul(as_dtype(targets, dtype), smoothing - 1), -classifier.smoothed_share());
    const Tensor losses = classifier.weighted_sum(mul(classifier.log_probabilities(), shares));
    return reduce_losses(reshape(losses, rows), reduction, logits.dtype());
  }

  const Tensor labels = reshape(as_dtype(targets, DType::kInt64), logits.shape().with(axis, 1));
  const Tensor is_counted = binary(kNe, labels, Scalar(ignore_index.value_or(kIgnoredClass)));
  const Tensor classes = mul(labels, is_counted);
  check_classes(classes, count);
  const Tensor shares =
      weight ? where(is_counted, take_along_axis(classifier.weight, {classes}, axis), 0.0) : is_counted;
  const Tensor losses = where(is_counted, sub(0.0, classifier.likelihood(classes, shares)), 0.0);
  return reduce_losses(reshape(losses, rows), reduction, logits.dtype(), shares);
}

Tensor mse_loss(const Tensor& x, const Operand& target, std::string_view reduction) {
  const Tensor wide = widened(x, "the input");
  return reduce_losses(unary(kSquare, sub(wide, matched(target, wide, "the target"))), reduction, x.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Operand& target, const Tensor& weight,
                                        const Tensor& positive_weight, std::string_view reduction) {
  const Tensor x = widened(logits, "logits");
  const Tensor truth = matched(target, x, "the target");
  // With a negative beta, softplus is log(sigmoid(x)). Two terms of one sign cannot cancel.
  const Tensor log_sigmoid = unary_with(kSoftplus, x, {-1, kSoftplusThreshold});
  const Tensor positives = positive_weight ? mul(truth, matched(positive_weight, x, "posWeight")) : truth;
  const Tensor losses =
      sub(mul(sub(1.0, truth), unary_with(kSoftplus, x, {1, kSoftplusThreshold})), mul(positives, log_sigmoid));
  return reduce_losses(weight ? mul(losses, matched(weight, x, "weight")) : losses, reduction, logits.dtype());
}

Tensor dropout(const RandomKey& key, const Tensor& x, double probability) {
  const Tensor wide = widened(x, "the input");
  const Tensor is_kept = binary(kGe, uniform(key, x.shape(), 0, 1, DType::kFloat32), probability);
  return as_dtype(where(is_kept, mul(wide, probability == 1 ? 0 : 1 / (1 - probability)), 0.0), x.dtype());
}

}  // namespace ft
