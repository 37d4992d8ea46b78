#include "autograd/rules.h"
#include "ops/common/run.h"
#include "ops/math/reductions.h"
#include "ops/nn/packing.h"
#include "ops/products/matmul.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

Tensor transposed(const Tensor& x) { return swap_axes(x, -1, -2); }

// The rows of all of x's matrices, as one matrix.
Tensor stacked_rows(const Tensor& x) { return reshape(x, {x.shape().sub(0, x.rank() - 1).product(), x.dim(-1)}); }

// The sum of left' * right over the batch. For a matrix that the whole batch shares, one deep product
// does that without a result for each member.
Tensor summed_product(const Tensor& left, const Tensor& right, bool is_shared) {
  return is_shared ? matmul(transposed(stacked_rows(left)), stacked_rows(right)) : matmul(transposed(left), right);
}

void product(const Matmul&, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (step.wants(0)) {
    step.give(0, summed_product(transposed(gradient), transposed(step.stored_input(1)), step.shape(0).size() == 2));
  }
  if (step.wants(1)) step.give(1, summed_product(step.stored_input(0), gradient, step.shape(1).size() == 2));
}

// A packed weight wants no gradient, but is unpacked to pass one on to the layer's input.
Tensor weight_of(const Weight& packed, const Backward& step) { return packed ? unpack(packed) : step.stored_input(1); }

void linear_rule(const Linear& primitive, Backward& step) {
  const Tensor rows = stacked_rows(step.gradient());
  if (step.wants(0)) step.give(0, reshape(matmul(rows, weight_of(primitive.packed, step)), step.shape(0)));
  if (step.wants(1)) step.give(1, matmul(transpose(rows), stacked_rows(step.stored_input(0))));
  step.give(2, rows);
}

// Room for the gradient of an input, in the dtype of the result's. Filters for one axis gain a second.
Tensor room_for(const Backward& step, int index) {
  Dims shape = step.shape(index);
  if (shape.size() == 3) shape.insert(2, 1);
  return Tensor::empty(shape, step.gradient().dtype());
}

void convolution_rule(const Convolve& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (step.wants(0)) {
    Tensor weight = weight_of(primitive.packed, step);
    if (weight.rank() == 3) weight = expand_dims(weight, {2});
    step.give(0, run(ConvolveTransposed{primitive.geometry}, {gradient, weight}, room_for(step, 0)));
  }
  if (step.wants(1)) {
    step.give(1, reshape(run(Correlate{primitive.geometry}, {step.stored_input(0), gradient}, room_for(step, 1)),
                         step.shape(1)));
  }
  if (step.wants(2)) step.give(2, sum(gradient, Dims{0, 2, 3}));
}

void transposed_convolution_rule(const ConvolveTransposed& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (step.wants(0))
    step.give(0, run(Convolve{primitive.geometry, {}, nullptr}, {gradient, step.stored_input(1)}, room_for(step, 0)));
  if (step.wants(1))
    step.give(1, run(Correlate{primitive.geometry}, {gradient, step.stored_input(0)}, room_for(step, 1)));
}

constexpr ReadsOfInputs kEachOther{kInput1, kInput0};

}  // namespace

Rule<Matmul> rule_of(const Matmul&) { return {"matmul", product, kEachOther}; }
Rule<Linear> rule_of(const Linear&) { return {"linear", linear_rule, kEachOther}; }
Rule<Convolve> rule_of(const Convolve&) { return {"convolution", convolution_rule, kEachOther}; }
Rule<ConvolveTransposed> rule_of(const ConvolveTransposed&) {
  return {"transposedConvolution", transposed_convolution_rule, kEachOther};
}

}  // namespace ft::autograd
