#include "ops/elementwise.h"

#include "autograd/rule.h"
#include "core/map.h"
#include "kernels/derivatives.h"
#include "ops/copying.h"

namespace ft::autograd {
namespace {

using enum ElementOp;

constexpr const char* kNames[] = {
#define UNARY(id, name, ...) name,
#define BINARY UNARY
#include "kernels/elementwise.def"
#undef BINARY
#undef UNARY
};

constexpr const char* name_of(ElementOp op) { return kNames[static_cast<size_t>(op)]; }

// Runs the op's row of derivatives.def for each wanted operand.
[[gnu::noinline]] void fused(Backward& step, ElementOp op) {
  const Tensor& gradient = step.gradient();
  const int count = step.input_count();
  const Tensor result = step.result();
  for (int operand = 0; operand < count; ++operand) {
    if (!step.wants(operand)) continue;
    const bool can_overwrite = operand == count - 1 && gradient.is_exclusive();
    Tensor part = can_overwrite ? gradient : Tensor::empty(gradient.shape(), gradient.dtype());
    kernels::MapKernel kernel = kernels::derivative_kernel(op, operand, gradient.dtype());
    kernel.parameters = step.attributes().data();
    const Tensor inputs[] = {gradient, result ? result : step.stored_input(0), step.stored_input(count - 1)};
    map(kernel, part, {inputs, kernel.arity}, 2);
    step.give(operand, std::move(part));
  }
}

// An operand, which may be of any dtype, in that of the result.
Tensor operand(const Backward& step, int index) { return as_dtype(step.input(index), step.gradient().dtype()); }

void give_scaled(const Backward& step, int index, const Tensor& slope) {
  step.give(index, mul(step.gradient(), slope));
}

void pass_to_first(Backward& step) { step.give(0, step.gradient()); }

void give_zeros(Backward& /*step*/) {}

void negate(Backward& step) {
  const int last = step.input_count() - 1;
  if (step.wants(last)) step.give(last, unary(kNeg, sum_to_shape(step.gradient(), step.shape(last))));
}

void plus(Backward& step) {
  step.give(1, step.gradient());
  pass_to_first(step);
}

void minus(Backward& step) {
  negate(step);
  pass_to_first(step);
}

void times(Backward& step) {
  if (step.wants(0)) give_scaled(step, 0, step.input(1));
  if (step.wants(1)) give_scaled(step, 1, step.input(0));
}

void divide(Backward& step) {
  const Tensor divisor = step.input(1);
  const Tensor scaled = div(step.gradient(), divisor);
  if (step.wants(1)) step.give(1, unary(kNeg, mul(scaled, div(step.input(0), divisor))));
  step.give(0, scaled);
}

void remainder(Backward& step) {
  if (step.wants(1)) give_scaled(step, 1, unary(kNeg, binary(kFloorDiv, step.input(0), step.input(1))));
  pass_to_first(step);
}

// The formulas give NaN at a zero exponent or base, where the function is flat.
void power(Backward& step) {
  const Tensor base = operand(step, 0);
  const Tensor exponent = operand(step, 1);
  if (step.wants(0)) {
    give_scaled(step, 0, where(exponent, mul(exponent, binary(kPow, base, sub(exponent, 1.0))), 0.0));
  }
  if (step.wants(1)) {
    const Tensor is_flat = binary(kLogicalAnd, binary(kEq, base, 0.0), binary(kGe, exponent, 0.0));
    give_scaled(step, 1, where(is_flat, 0.0, mul(step.result(), unary(kLog, base))));
  }
}

void hypotenuse(Backward& step) {
  const Tensor length = step.result();
  for (int index = 0; index < 2; ++index) {
    if (step.wants(index)) give_scaled(step, index, where(length, div(step.input(index), length), 0.0));
  }
}

void choose(Backward& step) {
  if (step.wants(1)) step.give(1, where(step.input(0), step.gradient(), 0.0));
  if (step.wants(2)) step.give(2, where(step.input(0), 0.0, step.gradient()));
}

template <ElementOp kSlope>
void slope_is(Backward& step) {
  give_scaled(step, 0, unary(kSlope, step.input(0)));
}

constexpr Reads kBoth = kInput0 | kInput1;

constexpr Rule kRules[] = {
#define UNARY(id, reads, ...) {name_of(id), [](Backward& step) { fused(step, id); }, {reads}},
#define BINARY(id, ...) {name_of(id), [](Backward& step) { fused(step, id); }, {kBoth, kBoth}},
#include "kernels/derivatives.def"
#undef BINARY
#undef UNARY
    {"copy", pass_to_first},
    {"where", choose, {kNothing, kInput0, kInput0}},
    {name_of(kPositive), pass_to_first},
    {name_of(kNeg), negate},
    {name_of(kAdd), plus},
    {name_of(kSub), minus},
    {name_of(kMul), times, {kInput1, kInput0}},
    {name_of(kDiv), divide, {kInput1, kBoth}},
    {name_of(kMod), remainder, {kNothing, kBoth}},
    {name_of(kPow), power, {kBoth, kBoth | kResult}},
    {name_of(kHypot), hypotenuse, {kInput0 | kResult, kInput1 | kResult}},
    {name_of(kSin), slope_is<kCos>, {kInput0}},
    {name_of(kCos), [](Backward& step) { give_scaled(step, 0, unary(kNeg, unary(kSin, step.input(0)))); }, {kInput0}},
    {name_of(kSinh), slope_is<kCosh>, {kInput0}},
    {name_of(kCosh), slope_is<kSinh>, {kInput0}},
    {name_of(kNextafter), pass_to_first},
    {name_of(kNextFloat16), pass_to_first},
    {name_of(kNextBfloat16), pass_to_first},
    {name_of(kSign), give_zeros},
    {name_of(kFloor), give_zeros},
    {name_of(kCeil), give_zeros},
    {name_of(kTrunc), give_zeros},
    {name_of(kRound), give_zeros},
    {name_of(kFloorDiv), give_zeros},
};
const RuleFamily kFamily(kRules);

}  // namespace
}  // namespace ft::autograd
