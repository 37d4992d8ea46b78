// The layers that have backward kernels of their own. An empty result passes no gradient on.
#include "autograd/rule.h"
#include "ops/attention.h"
#include "ops/elementwise.h"
#include "ops/normalization.h"
#include "ops/pooling.h"
#include "ops/resample.h"
#include "ops/rotary.h"
#include "ops/views.h"

namespace ft::autograd {
namespace {

void normalization_rule(Backward& step) {
  if (step.gradient().size() == 0) return;
  const auto parts =
      normalization_backward(step.gradient(), {step.input(0), step.input(1), step.input(3), step.input(4)},
                             {static_cast<NormKind>(step.integer(0)), step.integer(1), step.attribute(2)});
  for (int index = 0; const Tensor& part : parts) {
    if (step.wants(index)) step.give(index, reshape(part, step.shape(index)));
    ++index;
  }
}

void attention_rule(Backward& step) {
  if (step.gradient().size() == 0) return;
  const AttentionPass pass{step.input(0), step.input(1), step.input(2),   step.input(3),
                           step.input(4), step.result(), step.integer(0), step.attribute(1)};
  for (int index = 0; Tensor& part : attention_backward(step.gradient(), pass, step.wants(3)))
    step.give(index++, std::move(part));
}

void rotate_rule(Backward& step) {
  step.give(0, rotate(step.gradient(), step.input(1), unary(ElementOp::kNeg, step.input(2)), step.integer(0) != 0));
}

void resample_rule(Backward& step) {
  if (step.gradient().size() == 0) return;
  step.give(0, resample_backward(step.gradient(), step.shape(0), step.input(1), step.input(2),
                                 static_cast<int>(step.integer(0))));
}

void max_pool_rule(Backward& step) {
  step.give(0, max_pool_backward(step.gradient(), step.input(0), step.integers(0, kMaxPoolAttributes)));
}

constexpr Reads kAllButBias = kInput0 | kInput1 | kInput3 | kInput4;
constexpr Reads kAll = kEveryInput | kResult;

constexpr Rule kRules[] = {
    {"normalization", normalization_rule, {kAllButBias, kAllButBias, kAllButBias}},
    {"attention", attention_rule, {kAll, kAll, kAll, kAll}},
    {"rotate", rotate_rule, {kInput1 | kInput2}},
    {"resample", resample_rule, {kInput1 | kInput2}},
    {"maxPool", max_pool_rule, {kInput0}},
};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
