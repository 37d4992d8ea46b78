// A packed weight never wants a gradient, but is unpacked here to pass one on to the layer's input.
#include "autograd/rule.h"
#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace ft::autograd {
namespace {

Tensor as_rows(const Tensor& x) { return reshape(x, {x.shape().sub(0, x.rank() - 1).product(), x.dim(-1)}); }

void linear_rule(Backward& step) {
  const Tensor rows = as_rows(step.gradient());
  if (step.wants(0)) {
    step.give(0, reshape(matmul(rows, Weight(step.stored_input(1), step.integer(0) != 0).unpacked()), step.shape(0)));
  }
  if (step.wants(1)) step.give(1, matmul(transpose(rows), as_rows(step.stored_input(0))));
  step.give(2, rows);
}

void convolution_rule(Backward& step) {
  const auto [geometry, is_packed] = RecordedConvolution(step.attributes());
  const Tensor& gradient = step.gradient();
  if (step.wants(0)) {
    Tensor weight = Weight(step.input(1), is_packed).unpacked();
    if (weight.rank() == 3) weight = expand_dims(weight, {2});
    step.give(0, convolve_backward(gradient, weight, geometry, gradient.dtype()));
  }
  if (step.wants(1))
    step.give(1, reshape(correlate(step.input(0), gradient, geometry, gradient.dtype()), step.shape(1)));
  if (step.wants(2)) step.give(2, sum(gradient, Dims{0, 2, 3}));
}

void transposed_convolution_rule(Backward& step) {
  const Convolution geometry = RecordedConvolution(step.attributes()).convolution;
  const Tensor& gradient = step.gradient();
  if (step.wants(0)) step.give(0, convolve(gradient, Weight(step.input(1), false), geometry, {}, gradient.dtype()));
  if (step.wants(1)) step.give(1, correlate(gradient, step.input(0), geometry, gradient.dtype()));
}

constexpr Rule kRules[] = {
    {"linear", linear_rule, {kInput1, kInput0}},
    {"convolution", convolution_rule, {kInput1, kInput0}},
    {"transposedConvolution", transposed_convolution_rule, {kInput1, kInput0}},
};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
