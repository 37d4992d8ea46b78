// The layers that have backward primitives of their own. An empty result passes no gradient on.
#include "autograd/rules.h"
#include "core/copy.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/math/fourier.h"
#include "ops/math/reductions.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

void normalization_rule(const Normalize& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (gradient.size() == 0) return;
  const int rank = gradient.rank();
  const int64_t weights = primitive.has_channels()
                              ? gradient.dim(1)
                              : gradient.shape().sub(rank - static_cast<int>(primitive.count), rank).product();
  const Tensor totals = Tensor::empty({2, weights}, gradient.dtype());
  step.give(0, run(NormalizeBackward{primitive},
                   {gradient, step.input(0), step.input(1), step.input(3), step.input(4), totals},
                   Tensor::empty(gradient.shape(), gradient.dtype())));
  for (const int index : {1, 2}) {
    if (step.wants(index)) step.give(index, reshape(select(totals, 0, index - 1), step.shape(index)));
  }
}

// Adds up the gradients of the heads that share each of x's.
Tensor sum_groups(const Tensor& gradient, const Tensor& x) {
  if (x.rank() == 2 || x.dim(-3) == gradient.dim(-3)) return gradient;
  Dims shape = gradient.shape().with(x.rank() - 3, x.dim(-3));
  shape.insert(x.rank() - 2, gradient.dim(-3) / x.dim(-3));
  return sum(reshape(gradient, shape), Dims{-3});
}

void attention_rule(const Attend& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (gradient.size() == 0) return;
  const Tensor q = step.input(0);
  const Tensor k = step.input(1);
  const Tensor v = step.input(2);
  const auto cleared = [&](const Tensor& rows, int64_t columns) {
    return zeros(gradient.shape().with(gradient.rank() - 2, rows.dim(-2)).with(gradient.rank() - 1, columns),
                 gradient.dtype());
  };
  const Tensor of_k = cleared(k, k.dim(-1));
  const Tensor of_v = cleared(v, v.dim(-1));
  const Tensor of_mask = step.wants(3) ? cleared(q, k.dim(-2)) : Tensor();
  step.give(0, run(AttendBackward{primitive},
                   {q, k, v, step.input(3), step.input(4), step.result(), gradient, of_k, of_v, of_mask},
                   cleared(q, q.dim(-1))));
  step.give(1, sum_groups(of_k, k));
  step.give(2, sum_groups(of_v, v));
  step.give(3, of_mask);
}

void rotate_rule(const Rotate& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  step.give(0, run(primitive, {gradient, step.input(1), unary(ElementOp::kNeg, step.input(2))},
                   Tensor::empty(gradient.shape(), gradient.dtype())));
}

void resample_rule(const Resample& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (gradient.size() == 0) return;
  step.give(0, run(ResampleBackward{primitive}, {gradient, step.input(1), step.input(2)},
                   zeros(step.shape(0), gradient.dtype())));
}

void max_pool_rule(const MaxPool& primitive, Backward& step) {
  step.give(0, run(MaxPoolBackward{primitive}, {step.gradient(), step.input(0)}, zeros(step.shape(0), step.dtype(0))));
}

void sample_rule(const Sample& primitive, Backward& step) {
  const Tensor of_points = step.wants(1) ? Tensor::empty(step.shape(1), DType::kFloat64) : Tensor();
  step.give(0, run(SampleBackward{primitive}, {dense(step.gradient()), step.input(0), step.input(1), of_points},
                   zeros(step.shape(0), step.dtype(0))));
  step.give(1, of_points);
}

void regions_rule(const PoolRegions& primitive, Backward& step) {
  if (primitive.method.mode != RegionPooling::Mode::kAverage)
    fail(ErrorCode::kGrad, "the maximum over a region has no gradient");
  step.give(0, run(PoolRegionsBackward{primitive}, {dense(step.gradient()), step.input(1)},
                   zeros(step.shape(0), step.dtype(0))));
}

void fourier_rule(const Fourier& primitive, Backward& step) {
  const auto [length, is_real, is_inverse, scale] = primitive;
  const Fourier adjoint{length, is_real, !is_inverse, scale};
  if (!is_real) return step.give(0, fourier(step.gradient(), adjoint));
  // The inverse counts each bin that has a mirror image twice, and the forward transform gives it once.
  const Tensor counts = full({length / 2 + 1, 1}, 1.0, step.dtype(0));
  copy(narrow(counts, 0, 1, (length - 1) / 2), full({}, 2.0, step.dtype(0)));
  step.give(
      0, is_inverse ? mul(fourier(step.gradient(), adjoint), counts) : fourier(div(step.gradient(), counts), adjoint));
}

constexpr Reads kAllButBias = kInput0 | kInput1 | kInput3 | kInput4;
constexpr Reads kAll = kEveryInput | kResult;

}  // namespace

Rule<Normalize> rule_of(const Normalize&) {
  return {"normalization", normalization_rule, {kAllButBias, kAllButBias, kAllButBias}};
}
Rule<Attend> rule_of(const Attend&) { return {"attention", attention_rule, {kAll, kAll, kAll, kAll}}; }
Rule<Rotate> rule_of(const Rotate&) { return {"rotate", rotate_rule, {kInput1 | kInput2}}; }
Rule<Resample> rule_of(const Resample&) { return {"resample", resample_rule, {kInput1 | kInput2}}; }
Rule<MaxPool> rule_of(const MaxPool&) { return {"maxPool", max_pool_rule, {kInput0}}; }
Rule<Sample> rule_of(const Sample&) { return {"gridSample", sample_rule, {kEveryInput, kEveryInput}}; }
Rule<PoolRegions> rule_of(const PoolRegions&) { return {"roiAlign", regions_rule, {kInput1}}; }
Rule<Fourier> rule_of(const Fourier&) { return {"fourier", fourier_rule}; }

}  // namespace ft::autograd
